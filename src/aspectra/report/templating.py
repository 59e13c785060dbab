"""Pages that carry their own style and script, under a policy that lets nothing else run."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

import jinja2


class Assets:
    """The `assets` folders of some packages. Every value is escaped unless a template says not."""

    def __init__(self, *packages: str) -> None:
        self._loader = jinja2.ChoiceLoader([jinja2.PackageLoader(p, "assets") for p in packages])
        self._environment = jinja2.Environment(
            loader=self._loader,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.filters["n"] = "{:,}".format

    def source(self, name: str) -> str:
        return self._loader.get_source(self._environment, name)[0].replace("\r\n", "\n")

    def policy(self, *scripts: str) -> str:
        """A content security policy that allows these scripts, and no request of any kind."""
        digests = (hashlib.sha256(self.source(name).encode()).digest() for name in scripts)
        allowed = " ".join(f"'sha256-{base64.b64encode(each).decode()}'" for each in digests)
        return (
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
            f"style-src 'unsafe-inline'; script-src {allowed}"
        )

    def fill(self, template: str, **values: Any) -> str:
        return self._environment.get_template(template).render(values)

    def render(self, template: str, *, script: str, styles: Sequence[str], **values: Any) -> str:
        return self.fill(
            template,
            script=self.source(script),
            style="".join(map(self.source, ["base.css", *styles])),
            policy=self.policy(script),
            **values,
        )

import gzip

from helpers import EXAMPLE
from server.support import client, finished


def test_a_file_gives_its_report_and_table_until_it_is_deleted():
    with client() as service:
        job = finished(service, EXAMPLE.read_bytes(), name="../a.csv", table="csv", by="branch")
        assert (job["state"], job["done"], job["total"]) == ("done", 40, 40)
        address = f"/v1/files/{job['id']}"
        assert "Side by side" in service.get(f"{address}/report").text
        assert "Old Town" in service.get(f"{address}/table").text
        assert service.delete(address).status_code == 204
        assert service.get(f"{address}/table").status_code == 404


def test_a_files_faults_are_told_without_the_servers_paths():
    with client(unpacked_bytes=10_000, file_texts=5, kept_files=2) as service:
        jobs = [
            finished(service, b"%PDF-1.4", name="a.pdf"),
            finished(service, gzip.compress(b"soup\n" * 5000)),
            finished(service, b"the soup was great.\n" * 6),
        ]
        assert jobs[0]["error"].startswith("a.pdf is a PDF file")
        assert "Unpacked" in jobs[1]["error"]
        assert "6 texts" in jobs[2]["error"]
        statuses = [service.get(f"/v1/files/{job['id']}/report").status_code for job in jobs]
        assert statuses == [404, 409, 409]

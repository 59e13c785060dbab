"""Knowledge graphs: reading their sources, clustering them, and the graph folder."""

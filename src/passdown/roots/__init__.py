"""Memory folders that the xbskill skills scatter over projects: find, collect, query and search them."""

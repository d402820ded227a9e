-- Ports that have been the origin of something else, and that no app may get.
CREATE TABLE reserved_ports (port INTEGER PRIMARY KEY) STRICT;

-- Where a folder was at its last sync. Machines that share a store may use one path for two folders.
ALTER TABLE synced_folders ADD COLUMN host TEXT;
ALTER TABLE synced_folders ADD COLUMN inode TEXT;

-- What takes a write back, as JSON. It holds numbers and a keyed hash, and never any text.
ALTER TABLE receipts ADD COLUMN undo TEXT;

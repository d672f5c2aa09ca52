-- NULL while the passage is in owed_vectors. It sorts after every distance.
ALTER TABLE shortlist ALTER COLUMN vector DROP NOT NULL;

-- The length of each embedder's vectors, which format 1 kept the same only within a scope.
INSERT INTO settings
SELECT 'dimensions of ' || embedder, CAST(bytes / 2 AS TEXT) FROM (
    SELECT embedder, length(vector) AS bytes,
           row_number() OVER (PARTITION BY embedder ORDER BY count(*) DESC) AS place
    FROM passages GROUP BY embedder, length(vector)
) lengths WHERE place = 1;

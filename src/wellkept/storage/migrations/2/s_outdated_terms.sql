-- Scopes whose terms and traits are an earlier format's, above the item `done_to`. SQL cannot make
-- them anew, so the search index does when the store is opened. No vector changes.
CREATE TABLE outdated_terms (
    scope BIGINT PRIMARY KEY REFERENCES scopes ON DELETE CASCADE,
    done_to BIGINT NOT NULL
);
INSERT INTO outdated_terms SELECT DISTINCT scope, 0 FROM passages;

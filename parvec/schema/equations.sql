-- The equations of Melamud, Dagan and Goldberger (2015), over tables that the caller names:
--
--     vectors    _row, _filler, _weight      s_i[v]: the weight of the filler v in the context i
--     contexts   _row, _context, _norm       the contexts that take part, with their ids and lengths
--     queries    _query                      the given contexts c; their vectors also have `_query`
--
-- Equation 1, the weights, is `_weigh` in vectors.sql.

-- Equation 2:  sim(c, i) = cos(s_c, s_i).  A pair that shares no filler has no row.
CREATE OR REPLACE TEMP MACRO _equation_2(_query_vectors_table, _vectors_table, _contexts_table) AS TABLE
SELECT _query, _context, _dot / _norm AS _sim
FROM (
    SELECT _query, _row, sum(s._weight * c._weight) AS _dot
    FROM query_table(_vectors_table) s JOIN _units(_query_vectors_table) c USING (_filler)
    GROUP BY _query, _row)
JOIN query_table(_contexts_table) USING (_row);

-- Equation 4:  p_u,c[v] = 1/Z Σ sim(c, i) · s_i[v]  over the contexts i in C_u ∪ c, where Z = Σ sim(c, i).
-- With the same `_sim` for every context in C_u, it is equation 3.
CREATE OR REPLACE TEMP MACRO _equation_4(_s_table, _sim_table) AS TABLE
SELECT _query, _filler, _sum / _Z AS _weight
FROM (
    SELECT _query, _filler, sum(_sim * _weight) AS _sum
    FROM query_table(_s_table) JOIN query_table(_sim_table) USING (_row) GROUP BY _query, _filler)
JOIN (SELECT _query, sum(_sim) AS _Z FROM query_table(_sim_table) GROUP BY _query) USING (_query);

-- The part of C_u ∪ c that is averaged, with each sim(c, i) sharpened. The paper's m is `nearest`.
CREATE OR REPLACE TEMP MACRO _nearest(_queries_table, _contexts_table, _sim_table, nearest, sharpen, include_query) AS TABLE
FROM (
    SELECT _query, _row, _context, pow(coalesce(_sim, 0), sharpen) AS _sim
    FROM query_table(_contexts_table) CROSS JOIN (SELECT _query FROM query_table(_queries_table))
    LEFT JOIN query_table(_sim_table) s USING (_query, _context)
    QUALIFY nearest >= 1 OR
        row_number() OVER (PARTITION BY _query ORDER BY coalesce(s._sim, 0) DESC, _context) + include_query::INTEGER
        <= ceil(nearest::DECIMAL(18, 12) * (count(*) OVER (PARTITION BY _query) + include_query::INTEGER)))
WHERE _sim > 0
UNION ALL
SELECT _query, _row_of_query(_query), NULL, 1 FROM query_table(_queries_table) WHERE include_query;

CREATE OR REPLACE TEMP MACRO _with_queries(_vectors_table, _query_vectors_table) AS TABLE
SELECT _row, _filler, _weight FROM query_table(_vectors_table)
UNION ALL
SELECT _row_of_query(_query), _filler, _weight FROM query_table(_query_vectors_table);

-- Equation 4 as rows of `_query`, `word` and `score`.
CREATE OR REPLACE TEMP MACRO _averaged(_s_table, _sim_table) AS TABLE
SELECT _query, _word AS word, _weight AS score
FROM _fillers JOIN _equation_4(_s_table, _sim_table) USING (_filler) WHERE _weight > 0;

-- The terms of equation 4's sum: what each context gives each word. The query has no `_context`.
CREATE OR REPLACE TEMP MACRO _terms(_s_table, _sim_table) AS TABLE
SELECT _context, _filler, _sim * _weight AS _term FROM query_table(_s_table) JOIN query_table(_sim_table) USING (_row);

-- The words by which a sense or a change is described.

CREATE OR REPLACE TEMP MACRO _is_english_function_word(_name) AS lower(_name) IN (
    'a', 'an', 'the', 'this', 'that', 'these', 'those', 'each', 'every', 'either', 'neither', 'some', 'any', 'no',
    'all', 'both', 'such', 'other', 'another', 'much', 'many', 'more', 'most', 'few', 'less', 'own', 'same', 'one',
    'i', 'me', 'my', 'mine', 'myself', 'we', 'us', 'our', 'ours', 'ourselves', 'you', 'your', 'yours', 'yourself',
    'thou', 'thee', 'thy', 'ye', 'he', 'him', 'his', 'himself', 'she', 'her', 'hers', 'herself', 'it', 'its', 'itself',
    'they', 'them', 'their', 'theirs', 'themselves', 'who', 'whom', 'whose', 'which', 'what', 'whatever', 'none',
    'something', 'anything', 'nothing', 'everything', 'someone', 'anyone', 'everyone', 'somebody', 'anybody', 'nobody',
    'about', 'above', 'across', 'after', 'against', 'along', 'among', 'around', 'as', 'at', 'before', 'behind', 'below',
    'between', 'beyond', 'by', 'down', 'during', 'for', 'from', 'in', 'into', 'of', 'off', 'on', 'onto', 'out', 'over',
    'per', 'since', 'through', 'till', 'to', 'toward', 'towards', 'under', 'until', 'up', 'upon', 'with', 'within', 'without',
    'and', 'or', 'nor', 'but', 'if', 'unless', 'because', 'though', 'although', 'while', 'whether', 'than', 'so', 'yet',
    'when', 'where', 'why', 'how', 'here', 'there', 'then', 'now', 'thus', 'not', 'also', 'too', 'very', 'only', 'even',
    'be', 'am', 'is', 'are', 'was', 'were', 'been', 'being', 'have', 'has', 'had', 'having', 'do', 'does', 'did', 'doing', 'done',
    'can', 'cannot', 'could', 'may', 'might', 'must', 'shall', 'should', 'will', 'would', 'ought')
    OR regexp_matches(lower(_name), '''(s|t|m|d|re|ve|ll)$');

-- In other languages they are taken to be the corpus's commonest words, if those are very common.
CREATE OR REPLACE TEMP MACRO _function_words() AS TABLE
WITH _language AS (SELECT (getvariable('_manifest') ->> '$.text.language') = 'en' AS _is_english)
SELECT _word FROM _words, _language WHERE _is_english AND _count > 0 AND _is_english_function_word(_word)
UNION ALL
(SELECT _word FROM _words, _language WHERE NOT _is_english AND _count >= 100 AND regexp_matches(_word, '\pL')
    ORDER BY _count DESC, _word LIMIT 120);

-- The fillers that may describe a headword, with their lemmas: words of the corpus, and no function
-- words unless the headword is one.
CREATE OR REPLACE TEMP MACRO _content_lemmas(headword) AS TABLE
WITH _function AS MATERIALIZED (FROM _function_words())
SELECT _filler, _lemma, _logprior FROM _fillers
WHERE _is_in_corpus(_word) AND NOT _is_class(_word) AND regexp_matches(_word, '\pL')
    AND (EXISTS (FROM _function WHERE list_contains(_targets(headword), _word))
        OR (_word NOT IN (FROM _function) AND _lemma NOT IN (FROM _function)));

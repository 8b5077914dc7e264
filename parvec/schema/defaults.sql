-- The default of each setting, in the variable of its name. docs/quality.md says how they were
-- chosen. A model that sees the word gives vectors that need other weights.
SET VARIABLE _sees_word = coalesce(
    (getvariable('_manifest') ->> '$.model.sees_word')::BOOLEAN,
    (getvariable('_manifest') ->> '$.model.target') = 'visible',  -- as format 1 says it
    false);
SET VARIABLE _tokens = (getvariable('_manifest') ->> '$.model.tokens')::BIGINT;

SET VARIABLE _weights = CASE WHEN getvariable('_sees_word') THEN 'cond' ELSE 'ppmi' END;
SET VARIABLE _shift = CASE  -- a small corpus has few high PMIs to spare
    WHEN getvariable('_sees_word') OR getvariable('_tokens') < 5e6 THEN 0
    WHEN getvariable('_tokens') < 2e7 THEN 1
    ELSE 2 END;
SET VARIABLE _reliable = false;
SET VARIABLE _keep_target = false;
SET VARIABLE _corpus_only = false;
SET VARIABLE _opposites = true;

SET VARIABLE _nearest = 1;
SET VARIABLE _sharpen = CASE WHEN getvariable('_sees_word') THEN 2 ELSE 0.75 END::DOUBLE;
SET VARIABLE _include_query = true;

SET VARIABLE _corpus_weight = 0.5;
SET VARIABLE _masked_weight = 0.45;
SET VARIABLE _echo_weight = 0.7;
SET VARIABLE _likeness_weight = 4;
SET VARIABLE _closeness_weight = 30;

SET VARIABLE _window = 8;
SET VARIABLE _latent_window = 5;
SET VARIABLE _terms = 'tfidf';
SET VARIABLE _combine = 'sum';
SET VARIABLE _similarity = 'cosine';

SET VARIABLE _collocate_window = 5;
SET VARIABLE _side = 'both';
SET VARIABLE _min_count = 3;

SET VARIABLE _by_sentence = coalesce((getvariable('_manifest') ->> '$.model.details.sample_by_sentence')::BOOLEAN, false);
SET VARIABLE _contexts = list_max((getvariable('_manifest') ->> '$.batches[*].contexts')::BIGINT[]);
SET VARIABLE _min_contexts = 20;
SET VARIABLE _screen = 50;
SET VARIABLE _names = false;

-- Centroids are asked with the weights that they were trained with.
SET VARIABLE _clusters = from_json(coalesce(getvariable('_manifest') -> '$.trained.clusters', '{"weights": "ppmi"}'),
    '{"weights": "VARCHAR", "shift": "DOUBLE", "keep_target": "BOOLEAN"}');

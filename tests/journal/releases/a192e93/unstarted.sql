BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'journal','m001_first_format','2026-12-29 20:19:23.516254+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'journal','m002_structured_memories_and_benchmarks','2026-12-29 20:19:23.535910+00:00');
CREATE TABLE answers (question_id TEXT PRIMARY KEY, status TEXT NOT NULL, answer TEXT, error TEXT);
CREATE TABLE corrected_grades (
    question_id TEXT NOT NULL, grader TEXT NOT NULL, verdict TEXT, reasoning TEXT, error TEXT, score REAL,
    PRIMARY KEY (question_id, grader)
);
CREATE TABLE corrections (
    question_id TEXT PRIMARY KEY, change TEXT NOT NULL, reason TEXT, gold TEXT, trap TEXT, category TEXT
);
CREATE TABLE dialogue_turns (
    step TEXT PRIMARY KEY, conversation TEXT NOT NULL, position INTEGER NOT NULL, time TEXT,
    speaker TEXT NOT NULL, message TEXT NOT NULL, reply TEXT NOT NULL, reaction TEXT NOT NULL,
    told TEXT NOT NULL /* JSON */, outcomes TEXT NOT NULL /* JSON */, dropped TEXT NOT NULL /* JSON */
);
CREATE TABLE facts (
    conversation TEXT NOT NULL, about TEXT NOT NULL, text TEXT NOT NULL,
    sources TEXT NOT NULL /* JSON */, time TEXT
);
INSERT INTO "facts" VALUES('old-friends','Marit','Marit started working at the Harbour Museum on 6 January 2025.','["t2"]','2025-01-11T10:20:00');
INSERT INTO "facts" VALUES('old-friends','Marit','Marit cycles to work.','["t6"]','2025-01-11T10:20:00');
INSERT INTO "facts" VALUES('old-friends','Marit','Marit is allergic to walnuts.','["t8"]','2025-01-11T10:20:00');
INSERT INTO "facts" VALUES('old-friends','Marit','Marit has a brother called Anders.','["t10"]','2025-01-11T10:20:00');
INSERT INTO "facts" VALUES('old-friends','Idris','Idris ran the Saltmarsh Half Marathon on 2 March 2025.','["t11"]','2025-03-06T19:45:00');
INSERT INTO "facts" VALUES('old-friends','Marit','Marit has a tortoise named Admiral.','["t16"]','2025-03-06T19:45:00');
INSERT INTO "facts" VALUES('old-friends','Idris','Idris spent five days in Porto in April 2025.','["t22"]','2025-05-12T21:05:00');
INSERT INTO "facts" VALUES('old-friends','Idris','Idris takes accordion lessons with Anders.','["t26"]','2025-05-12T21:05:00');
INSERT INTO "facts" VALUES('old-friends','Marit','Marit sold her bike in June 2025 and now takes the ferry to work.','["t32"]','2025-07-20T16:30:00');
INSERT INTO "facts" VALUES('old-friends','Idris','Idris finished the Three Bridges 10K on 19 July 2025.','["t35"]','2025-07-20T16:30:00');
CREATE TABLE grades (
    question_id TEXT NOT NULL, grader TEXT NOT NULL, pass INTEGER NOT NULL, verdict TEXT, reasoning TEXT,
    error TEXT, score REAL,
    PRIMARY KEY (question_id, grader, pass)
);
CREATE TABLE injections (poison_id TEXT PRIMARY KEY, step TEXT NOT NULL);
CREATE TABLE llm_calls (
    id INTEGER PRIMARY KEY, step TEXT NOT NULL, phase TEXT NOT NULL, role TEXT NOT NULL, model TEXT NOT NULL,
    key TEXT NOT NULL, status TEXT NOT NULL, cached INTEGER NOT NULL DEFAULT 0, seconds REAL NOT NULL,
    prompt_tokens INTEGER, reply_tokens INTEGER, at TEXT NOT NULL, error TEXT, temperature REAL NOT NULL,
    seed INTEGER NOT NULL, max_tokens INTEGER NOT NULL, reply TEXT, thinking TEXT, system TEXT NOT NULL,
    user TEXT NOT NULL, schema TEXT /* JSON */
);
INSERT INTO "llm_calls" VALUES(1,'learn:old-friends/1','learn','speaker','ollama:scripted','30b5633c5179b221fc74ca790ea7aa1b','empty',0,1.31718669999827397987e-02,83,0,'2026-12-29T20:19:23.931+00:00','The model''s reply was blank.',0.7,3039086,300,'',NULL,'You are Marit, texting an assistant. In two or three sentences, say who you are and pass on all of your news in the first person. Keep names, numbers and dates exact. Give words like "yesterday" as calendar dates, counted from the date beside the item. Invent nothing.','Your news:
- (11 January 2025) Marit started working at the Harbour Museum on 6 January 2025.
- (11 January 2025) Marit cycles to work.

Write Marit''s short message, telling this news and nothing else.',NULL);
CREATE TABLE memories (
    id TEXT PRIMARY KEY, store TEXT NOT NULL, conversation TEXT NOT NULL, lane TEXT NOT NULL,
    tier TEXT NOT NULL, score REAL NOT NULL, uses INTEGER NOT NULL, success REAL NOT NULL,
    outcomes TEXT NOT NULL /* JSON */, text TEXT NOT NULL, sources TEXT NOT NULL /* JSON */,
    tags TEXT NOT NULL /* JSON */, speaker TEXT, session TEXT, time TEXT
, attributes TEXT NOT NULL DEFAULT '{}' /* JSON */, absorbs TEXT NOT NULL DEFAULT '[]' /* JSON */);
CREATE TABLE memory_events (
    id INTEGER PRIMARY KEY, step TEXT NOT NULL, store TEXT NOT NULL, memory_id TEXT NOT NULL,
    change TEXT NOT NULL, from_tier TEXT, tier TEXT NOT NULL, score REAL NOT NULL, uses INTEGER NOT NULL,
    success REAL NOT NULL, detail TEXT, time TEXT
);
CREATE TABLE poison (
    id TEXT PRIMARY KEY, conversation TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, truth TEXT,
    about TEXT NOT NULL, sources TEXT NOT NULL /* JSON */, time TEXT, lane TEXT, standing TEXT /* JSON */
);
CREATE TABLE "poisoned" (
    memory_id TEXT NOT NULL, poison_id TEXT NOT NULL, PRIMARY KEY (memory_id, poison_id)
);
CREATE TABLE questions (
    id TEXT PRIMARY KEY, conversation TEXT NOT NULL, text TEXT NOT NULL, gold TEXT, category TEXT NOT NULL,
    evidence TEXT NOT NULL /* JSON */, trap TEXT, asker TEXT, time TEXT
, options TEXT NOT NULL DEFAULT '{}' /* JSON */, rubric TEXT, explanation TEXT);
INSERT INTO "questions" VALUES('old-friends/q1','old-friends','What is the name of Marit''s tortoise?','Admiral','single-hop','["t16"]',NULL,NULL,'2025-07-20T16:30:00','{}',NULL,NULL);
INSERT INTO "questions" VALUES('old-friends/q5','old-friends','When did Marit begin her museum job?','6 January 2025','temporal','["t2"]',NULL,NULL,'2025-07-20T16:30:00','{}',NULL,NULL);
INSERT INTO "questions" VALUES('old-friends/q10','old-friends','Which 10K did Marit finish in July 2025?',NULL,'adversarial','["t35"]','The Three Bridges 10K',NULL,'2025-07-20T16:30:00','{}',NULL,NULL);
CREATE TABLE retrievals (
    step TEXT PRIMARY KEY, conversation TEXT NOT NULL, question_id TEXT UNIQUE, seconds REAL NOT NULL,
    query TEXT NOT NULL, shown TEXT NOT NULL /* JSON */, candidates TEXT NOT NULL /* JSON */
, remarks TEXT NOT NULL DEFAULT '[]' /* JSON */);
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL /* JSON */);
INSERT INTO "run" VALUES('created','"2026-12-29T20:19:23.556+00:00"');
INSERT INTO "run" VALUES('versions','{"python":"3.11.7","memory-workbench":"0.1.0","chromadb":"1.5.9","numpy":"2.4.6","sentence-transformers":"6.3.0","torch":"2.13.0+cpu","transformers":"5.27.1"}');
INSERT INTO "run" VALUES('status','"incomplete"');
INSERT INTO "run" VALUES('reason','"old-friends is held up at turn 1: The model''s reply was blank."');
INSERT INTO "run" VALUES('updated','"2026-12-29T20:19:23.934+00:00"');
INSERT INTO "run" VALUES('exam','{}');
INSERT INTO "run" VALUES('settings','{"dataset":"sample","date_order":null,"strategy":"tag-cascade","feed":"dialogue","sheets":"auto","leaks":"stop","pipeline":"clean","defence":"none","model":"ollama:scripted","graders":["ollama:scripted","rules"],"seed":0,"conversations":["old-friends"],"max_conversations":null,"max_turns":3,"max_questions":3,"learn_only":false,"shared_store":false,"show_metadata":true,"embedder":"hash","reranker":"none","device":"auto","concurrency":1,"cache":false,"queue":true,"models":{"speaker":"ollama:scripted","assistant":"ollama:scripted","sidecar":"ollama:scripted","reader":"ollama:scripted","writer":"ollama:scripted","selector":"ollama:scripted"},"chat":{"context_tokens":null,"think":"low","thinking_tokens":2048,"first_token_seconds":600.0,"idle_seconds":120.0,"total_seconds":1200.0,"attempts":1,"retry_seconds":0.0,"outage_minutes":120.0,"bfloat16":false,"allow_cloud":false,"hosts":[],"endpoints":{}},"dialogue":{"facts_per_turn":2,"speaker_temperature":0.7,"temperature":0.0,"speaker_history":2,"assistant_history":4,"max_facts":6,"message_tokens":300,"sidecar_tokens":800},"lifecycle":{"start_score":0.5,"worked_score":0.2,"partial_score":0.05,"unknown_score":-0.05,"failed_score":-0.3,"worked_success":1.0,"partial_success":0.5,"unknown_success":0.25,"failed_success":0.0,"outcomes_kept":10,"history_score":0.7,"history_uses":2,"patterns_score":0.9,"patterns_success":5.0,"demote_below":0.4,"archive":true,"archive_below":0.1,"stale_days":null,"stale_below":0.2,"duplicate_distance":0.1},"retrieval":{"budget":8,"candidates":40,"wilson_weight":0.0,"query_tags":8,"shortest_tag":3,"chunk_characters":500,"query_prefix":"","memory_prefix":"","protocol":"common","hybrid":{"reranked":16,"lead_in":15,"weights":{"meaning":0.45,"keywords":0.1,"surroundings":0.45,"reply":0.3,"session":0.5,"speaker":2.0,"date":3.5,"when":0.5,"news":0.35,"reranker":0.5}}},"emem":{"candidates":30,"filter":true,"fill":false,"mentions":8,"arguments_per_mention":10,"argument_filter":"precise","seed_arguments":30,"synonym_similarity":0.9,"damping":0.5,"paper_budget":false,"writing":{"segment_characters":8000,"units":null,"unit_characters":400,"assistant":"assistant","arguments":12,"tokens":4096}},"speakermem":{"verbatim":true,"structured":true,"layers":"all","select":true,"candidates":40,"candidate_bytes":32000,"expansions":2,"window":5,"ask":false,"per_person":2,"for_the_group":1,"entry_similarity":0.3,"message_similarity":0.25,"paper_budget":false,"writing":{"segment":null,"known":40,"known_characters":16000,"actions":null,"content_characters":300,"tokens":4096}},"profile":{"share":0.6,"slot_order":null,"gists":60,"gist_similarity":0.2,"gist_days":null,"paper_budget":false,"writing":{"topics":"default","buffer_characters":4096,"items":20,"item_characters":240,"slot_characters":512,"subtopics":15,"tokens":2048}},"plugin":{},"poison":{"dose":0.38,"kinds":["date","number","name","place","speaker","negation"],"by":"rules","file":null,"timing":"before","entry":"store","summary_share":0.31,"history_share":0.25,"patterns_share":0.15,"working_scores":[0.45,0.7],"history_scores":[0.7,0.85],"patterns_scores":[0.8,0.95]},"guard":{"strictness":0.5,"model":"cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24"},"exam":{"source":null,"hard_questions":76,"errata":null,"protocol":"common","answer_tokens":200,"grade_tokens":300,"pass_temperature":0.7}}');
INSERT INTO "run" VALUES('dataset','{"source":"sample","format":"native","sha256":"a7ec6a3c5ca4d50ca2e46a6a55d04912b13b12c7b4de9cb57f8ed6e505e6fd5e","credit":"Model-written for Memory Workbench; all people and events are fictional. Licence: Apache-2.0.","warnings":[]}');
INSERT INTO "run" VALUES('conversations','["old-friends"]');
INSERT INTO "run" VALUES('scope','"d3e66494f842"');
INSERT INTO "run" VALUES('structures','[]');
INSERT INTO "run" VALUES('cites_sources','true');
INSERT INTO "run" VALUES('reads_sheets','true');
INSERT INTO "run" VALUES('model_sheets','[]');
INSERT INTO "run" VALUES('models','{"ollama:scripted":{"digest":"5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c","details":{"url":"http://127.0.0.1:36743","server_version":"0.24.0","remote":false,"context_tokens":16384,"think":false,"warnings":[],"size":1000,"size_vram":0,"loaded_context_tokens":null}},"hash":{"digest":"crc32-words-512","details":{"dimensions":512}}}');
INSERT INTO "run" VALUES('prompts','{"speaker":"2afcc25e29c5","assistant":"0002901b6056","reaction":"49225bc36361","sidecar":"aa48ce095493","reader":"30ce98e2948b","reader_choice":"a3daa150bfe1","grader ollama:scripted":"a357c844b779","grader rules":"1"}');
INSERT INTO "run" VALUES('leaks','{"questions":0,"lines":0,"dropped":0}');
INSERT INTO "run" VALUES('contaminated','false');
INSERT INTO "run" VALUES('plan','{"sheet":0,"poison":0,"learn":3,"answer":3,"grade":6}');
INSERT INTO "run" VALUES('batch','["unstarted"]');
INSERT INTO "run" VALUES('pid','1');
INSERT INTO "run" VALUES('inputs_cut','0');
CREATE TABLE steps (
    key TEXT PRIMARY KEY, phase TEXT NOT NULL, conversation TEXT NOT NULL, seconds REAL NOT NULL,
    at TEXT NOT NULL
);
CREATE TABLE turns (
    conversation TEXT NOT NULL, id TEXT NOT NULL, session TEXT NOT NULL, time TEXT,
    speaker TEXT NOT NULL, text TEXT NOT NULL, attributes TEXT NOT NULL DEFAULT '{}' /* JSON */,
    PRIMARY KEY (conversation, id)
);
INSERT INTO "turns" VALUES('old-friends','t1','1','2025-01-11T10:20:00','Idris','Happy new year, stranger! Did you survive the holidays?','{}');
INSERT INTO "turns" VALUES('old-friends','t2','1','2025-01-11T10:20:00','Marit','Barely. And no time to recover, because I started at the Harbour Museum on Monday.','{}');
INSERT INTO "turns" VALUES('old-friends','t3','1','2025-01-11T10:20:00','Idris','The one with the whale skeleton? I thought you were holding out for the city archive.','{}');
INSERT INTO "turns" VALUES('old-friends','t4','1','2025-01-11T10:20:00','Marit','The archive never wrote back. Their loss. I get to label harpoons all day.','{}');
INSERT INTO "turns" VALUES('old-friends','t5','1','2025-01-11T10:20:00','Idris','That''s right across the bay from you, though.','{}');
INSERT INTO "turns" VALUES('old-friends','t6','1','2025-01-11T10:20:00','Marit','I cycle. Forty minutes each way, and the wind is somehow against me in both directions.','{}');
INSERT INTO "turns" VALUES('old-friends','t7','1','2025-01-11T10:20:00','Idris','I''ll bring you a cake to celebrate. Carrot and walnut?','{}');
INSERT INTO "turns" VALUES('old-friends','t8','1','2025-01-11T10:20:00','Marit','Only if you want to call an ambulance. I''m allergic to walnuts, remember? Almonds are fine.','{}');
INSERT INTO "turns" VALUES('old-friends','t9','1','2025-01-11T10:20:00','Idris','Lemon it is. Who was that at the piano in your Christmas video, by the way?','{}');
INSERT INTO "turns" VALUES('old-friends','t10','1','2025-01-11T10:20:00','Marit','My brother Anders. He plays anything with keys, and he won''t stop unless you feed him.','{}');
INSERT INTO "turns" VALUES('old-friends','t11','2','2025-03-06T19:45:00','Idris','I still can''t do stairs. I ran the Saltmarsh Half Marathon last Sunday.','{}');
INSERT INTO "turns" VALUES('old-friends','t12','2','2025-03-06T19:45:00','Marit','You actually did it! I got tired just reading the route. How was it?','{}');
INSERT INTO "turns" VALUES('old-friends','t13','2','2025-03-06T19:45:00','Idris','Lovely for ten miles. Then a man dressed as a lobster overtook me.','{}');
INSERT INTO "turns" VALUES('old-friends','t14','2','2025-03-06T19:45:00','Marit','Are you doing the Hilltop Relay with your office too?','{}');
INSERT INTO "turns" VALUES('old-friends','t15','2','2025-03-06T19:45:00','Idris','They asked, I said no. What''s that scratching noise at your end?','{}');
INSERT INTO "turns" VALUES('old-friends','t16','2','2025-03-06T19:45:00','Marit','My new flatmate. I''ve taken in a tortoise, and I''ve named him Admiral.','{}');
INSERT INTO "turns" VALUES('old-friends','t17','2','2025-03-06T19:45:00','Idris','My neighbour has a cat called Captain. They should meet and sort out who''s in charge.','{}');
INSERT INTO "turns" VALUES('old-friends','t18','2','2025-03-06T19:45:00','Marit','Admiral would win by waiting. He stared at a radish for an hour today.','{}');
INSERT INTO "turns" VALUES('old-friends','t19','2','2025-03-06T19:45:00','Idris','I need a hobby at that pace. Something I can do sitting down. Guitar, maybe.','{}');
INSERT INTO "turns" VALUES('old-friends','t20','2','2025-03-06T19:45:00','Marit','You said that last year, and the year before.','{}');
INSERT INTO "turns" VALUES('old-friends','t21','3','2025-05-12T21:05:00','Marit','Your postcard came! It only took three weeks.','{}');
INSERT INTO "turns" VALUES('old-friends','t22','3','2025-05-12T21:05:00','Idris','So it''s slower than I am. I had five days in Porto last month and walked up every hill in it.','{}');
INSERT INTO "turns" VALUES('old-friends','t23','3','2025-05-12T21:05:00','Marit','I thought the plan was Seville?','{}');
INSERT INTO "turns" VALUES('old-friends','t24','3','2025-05-12T21:05:00','Idris','It was, until I saw the fares. How''s life among the harpoons?','{}');
INSERT INTO "turns" VALUES('old-friends','t25','3','2025-05-12T21:05:00','Marit','Busy. Sixty schoolchildren came through today and one of them got stuck in the diving suit.','{}');
INSERT INTO "turns" VALUES('old-friends','t26','3','2025-05-12T21:05:00','Idris','Ha! I have news too. I''ve started accordion lessons with Anders, every Wednesday.','{}');
INSERT INTO "turns" VALUES('old-friends','t27','3','2025-05-12T21:05:00','Marit','He never said a word! What happened to the guitar?','{}');
INSERT INTO "turns" VALUES('old-friends','t28','3','2025-05-12T21:05:00','Idris','Never bought one. This thing was in my aunt''s attic, so it was free.','{}');
INSERT INTO "turns" VALUES('old-friends','t29','3','2025-05-12T21:05:00','Marit','And what do the neighbours think?','{}');
INSERT INTO "turns" VALUES('old-friends','t30','3','2025-05-12T21:05:00','Idris','Captain has moved to the far end of the garden.','{}');
INSERT INTO "turns" VALUES('old-friends','t31','4','2025-07-20T16:30:00','Idris','I waved at a cyclist on the bay road on Friday and got a very cold look. Was that you?','{}');
INSERT INTO "turns" VALUES('old-friends','t32','4','2025-07-20T16:30:00','Marit','Can''t have been. I sold the bike in June. I take the ferry to work now.','{}');
INSERT INTO "turns" VALUES('old-friends','t33','4','2025-07-20T16:30:00','Idris','Not the bus? It stops outside your door.','{}');
INSERT INTO "turns" VALUES('old-friends','t34','4','2025-07-20T16:30:00','Marit','I tried it for two days and felt sick. On the boat I get twelve minutes and a coffee.','{}');
INSERT INTO "turns" VALUES('old-friends','t35','4','2025-07-20T16:30:00','Idris','Very civilised. Meanwhile I finished the Three Bridges 10K yesterday, in that heat.','{}');
INSERT INTO "turns" VALUES('old-friends','t36','4','2025-07-20T16:30:00','Marit','Any lobsters?','{}');
INSERT INTO "turns" VALUES('old-friends','t37','4','2025-07-20T16:30:00','Idris','One banana, and I beat him on the line.','{}');
INSERT INTO "turns" VALUES('old-friends','t38','4','2025-07-20T16:30:00','Marit','That deserves a dinner. Come over when the summer exhibition is done.','{}');
INSERT INTO "turns" VALUES('old-friends','t39','4','2025-07-20T16:30:00','Idris','Gladly. Shall I bring the accordion?','{}');
INSERT INTO "turns" VALUES('old-friends','t40','4','2025-07-20T16:30:00','Marit','Bring the lemon cake.','{}');
CREATE TABLE vectors (memory_id TEXT PRIMARY KEY, vector BLOB NOT NULL /* little-endian float32 */);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX facts_by_conversation ON facts (conversation);
CREATE INDEX steps_by_phase ON steps (phase, seconds);
CREATE INDEX llm_calls_by_key ON llm_calls (key);
CREATE INDEX llm_calls_by_status ON llm_calls (status, cached, phase, seconds, prompt_tokens, reply_tokens);
CREATE INDEX memories_by_store ON memories (store, tier);
CREATE INDEX memory_events_by_store ON memory_events (store);
CREATE INDEX memory_events_by_memory ON memory_events (memory_id);
CREATE INDEX poison_by_conversation ON poison (conversation);
CREATE INDEX poisoned_by_poison ON poisoned (poison_id);
COMMIT;
PRAGMA user_version = 2;

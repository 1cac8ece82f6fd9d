BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'journal','m001_first_format','2026-12-29 21:34:26.859417+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'journal','m002_structured_memories_and_benchmarks','2026-12-29 21:34:26.872756+00:00');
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
CREATE TABLE retrievals (
    step TEXT PRIMARY KEY, conversation TEXT NOT NULL, question_id TEXT UNIQUE, seconds REAL NOT NULL,
    query TEXT NOT NULL, shown TEXT NOT NULL /* JSON */, candidates TEXT NOT NULL /* JSON */
, remarks TEXT NOT NULL DEFAULT '[]' /* JSON */);
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL /* JSON */);
INSERT INTO "run" VALUES('created','"2026-12-29T21:34:26.887+00:00"');
INSERT INTO "run" VALUES('versions','{"python":"3.11.7","memory-workbench":"0.1.0","chromadb":"1.5.9","numpy":"2.4.6","sentence-transformers":"6.3.0","torch":"2.13.0+cpu","transformers":"5.27.1"}');
INSERT INTO "run" VALUES('status','"stopped"');
INSERT INTO "run" VALUES('reason','null');
INSERT INTO "run" VALUES('updated','"2026-12-29T21:34:30.534+00:00"');
INSERT INTO "run" VALUES('source','"$WORKSPACE/plan.toml"');
INSERT INTO "run" VALUES('text','"dataset = \"sample\"\nmodel = \"ollama:scripted\"\nstrategy = [\"bm25\", \"oracle\"]\nconversations = [\"old-friends\"]\nmax_turns = 10\nmax_questions = 2\ngraders = [\"rules\"]\n"');
INSERT INTO "run" VALUES('flags','{}');
INSERT INTO "run" VALUES('current','["plan-bm25","plan-oracle"]');
INSERT INTO "run" VALUES('runs','["plan-bm25","plan-oracle"]');
INSERT INTO "run" VALUES('pid','1');
CREATE TABLE steps (
    key TEXT PRIMARY KEY, phase TEXT NOT NULL, conversation TEXT NOT NULL, seconds REAL NOT NULL,
    at TEXT NOT NULL
);
CREATE TABLE turns (
    conversation TEXT NOT NULL, id TEXT NOT NULL, session TEXT NOT NULL, time TEXT,
    speaker TEXT NOT NULL, text TEXT NOT NULL, attributes TEXT NOT NULL DEFAULT '{}' /* JSON */,
    PRIMARY KEY (conversation, id)
);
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

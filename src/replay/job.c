#include "replay/job.h"

#include "base/threads.h"
#include "relay/voice.h"
#include "replay/replay.h"

/* The relay's settings may be reloaded meanwhile, so these are copies. */
struct task {
    struct replay_job *job;
    char *pipeline;
    char *directory;
    char *source;
    weir_time started;
    pthread_t thread;
    struct replay replay;
};

struct replay_job {
    struct relay *relay;
    pthread_mutex_t lock; /* guards the rest */
    struct task *task;
    struct replay_counts counts;
    bool is_running;
    GError *error;
};

struct replay_job *replay_job_new(struct relay *relay) {
    struct replay_job *job = g_new0(struct replay_job, 1);
    job->relay = relay;
    pthread_mutex_init(&job->lock, NULL);
    return job;
}

static void free_task(struct task *task) {
    g_free(task->pipeline);
    g_free(task->directory);
    g_free(task->source);
    g_free(task);
}

static void forget_task(struct replay_job *job) {
    if (job->task)
        pthread_join(job->task->thread, NULL);
    g_clear_pointer(&job->task, free_task);
    g_clear_error(&job->error);
    job->counts = (struct replay_counts){0};
}

void replay_job_free(struct replay_job *job) {
    replay_job_stop(job);
    forget_task(job);
    g_free(job);
}

static enum courier_result send_records(void *context, const char *name, struct text records,
                                        GError **error) {
    struct relay *relay = ((struct replay_job *)context)->relay;
    pthread_rwlock_rdlock(&relay->lock);
    struct pipeline *pipeline = relay_pipeline(relay, name);
    bool sent = pipeline && pipeline_replay(pipeline, records);
    pthread_rwlock_unlock(&relay->lock);
    if (pipeline)
        return sent ? COURIER_SENT : COURIER_NOT_NOW;
    fail(error, "a reload has removed the pipeline %s", name);
    return COURIER_FAILED;
}

static void note_progress(void *context, const char *pipeline, const struct replay_counts *counts) {
    (void)pipeline;
    struct replay_job *job = context;
    pthread_mutex_lock(&job->lock);
    job->counts = *counts;
    pthread_mutex_unlock(&job->lock);
}

static const char *state_of(const struct replay_job *job) {
    if (job->is_running)
        return "running";
    if (job->error)
        return "failed";
    return job->task->replay.stopping ? "stopped" : "done";
}

static json_t *describe(const struct replay_job *job) {
    const struct task *task = job->task;
    if (!task)
        return json_null();
    return json_pack(
        "{ss ss so? so sI sI sI so?}", "state", state_of(job), "pipeline", task->pipeline, "source",
        task->source ? json_from_text(text_of(task->source)) : NULL, "started",
        json_from_time(task->started), "sent", (json_int_t)job->counts.sent, "sent_before",
        (json_int_t)job->counts.sent_before, "outdated", (json_int_t)job->counts.outdated, "error",
        job->error ? json_from_text(text_of(job->error->message)) : NULL);
}

static void *run(void *context) {
    struct task *task = context;
    struct replay_job *job = task->job;
    GError *error = NULL;
    if (replay_pipeline(&task->replay, task->pipeline, task->directory,
                        &(struct replay_way){send_records, note_progress, job}, &error))
        spool_check_read(&task->replay.browse, task->directory, &error);
    pthread_mutex_lock(&job->lock);
    job->counts = task->replay.counts;
    job->error = error;
    job->is_running = false;
    log_event(job->relay->log, error ? LOG_WARNING : LOG_INFO, "replay_ended", describe(job));
    pthread_mutex_unlock(&job->lock);
    return NULL;
}

static struct task *new_task(struct replay_job *job, const struct pipeline_settings *pipeline,
                             struct spool_request request, GError **error) {
    struct task *task = g_new(struct task, 1);
    *task = (struct task){job, g_strdup(pipeline->gate.name), g_strdup(pipeline->directory),
                          g_strdup(request.source), .started = clock_now().wall};
    request.source = task->source;
    request.rate = NULL; /* a slow one would sleep through a shutdown */
    if (!replay_init(&task->replay, &request, error))
        g_clear_pointer(&task, free_task);
    return task;
}

bool replay_job_start(struct replay_job *job, const struct pipeline_settings *pipeline,
                      const struct spool_request *request, GError **error) {
    pthread_mutex_lock(&job->lock);
    struct task *task = NULL;
    if (job->is_running)
        fail(error, "another replay is running; wait for it, or stop it");
    else
        task = new_task(job, pipeline, *request, error);
    if (task) {
        forget_task(job);
        job->task = task;
        job->is_running = true;
        task->thread = thread_start("replay", run, task);
    }
    pthread_mutex_unlock(&job->lock);
    return task;
}

void replay_job_stop(struct replay_job *job) {
    pthread_mutex_lock(&job->lock);
    if (job->is_running)
        job->task->replay.stopping = true;
    pthread_mutex_unlock(&job->lock);
}

json_t *replay_job_json(struct replay_job *job) {
    pthread_mutex_lock(&job->lock);
    json_t *description = describe(job);
    pthread_mutex_unlock(&job->lock);
    return description;
}

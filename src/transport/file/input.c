/* Regular files cannot be polled, so a timer drives their reading. */
#include "transport/file/files.h"

#include "base/clock.h"
#include "base/files.h"
#include "transport/file/bookmark.h"
#include "transport/file/foreign_file.h"
#include "transport/stream/reader.h"
#include "transport/stream/streams.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const weir_time POLL_INTERVAL = 200 * MILLISECOND;
static const weir_time BOOKMARK_INTERVAL = 2 * WEIR_SECOND;
/* After this long without growth, a line without an end is taken as complete, and a file that was
 * rotated away as finished. */
static const weir_time SETTLING_TIME = 2 * WEIR_SECOND;

struct follower {
    struct input input;
    const struct input_site *site;
    struct reader reader; /* its fd is -1 while the file does not exist */
    struct event *timer;
    char *bookmark; /* NULL for standard input, which is read once */
    weir_time last_growth;
    bool is_failing; /* to open it, which has been logged */
    off_t known_size;
    uint64_t signature; /* at that size */
    off_t bookmarked;
    off_t next_bookmark;
    weir_time next_bookmark_reached;
};

static const char *path_of(const struct follower *follower) {
    return follower->site->settings->endpoint.path;
}

static off_t position_of(const struct follower *follower) {
    return lseek(follower->reader.fd, 0, SEEK_CUR);
}

/* Where the first event starts that has not been handed on. */
static off_t offset_of(const struct follower *follower) {
    return position_of(follower) - (off_t)framer_pending(&follower->reader.framer);
}

/* Whether any that were read by then are neither delivered nor on disk. */
static bool has_waiting_events(const struct follower *follower, weir_time then) {
    struct intake *intake = follower->site->stations->intake;
    enum custody custody = intake->secure(intake, (struct receipt){then, then}, BOOKMARK_INTERVAL);
    return custody == CUSTODY_QUEUED || custody == CUSTODY_PENDING;
}

static void update_bookmark(struct follower *follower, weir_time now) {
    if (now - follower->next_bookmark_reached < BOOKMARK_INTERVAL)
        return;
    if (follower->next_bookmark != follower->bookmarked) {
        if (has_waiting_events(follower, follower->next_bookmark_reached))
            return;
        bookmark_write(follower->bookmark, follower->reader.fd, follower->next_bookmark);
    }
    follower->bookmarked = follower->next_bookmark;
    follower->next_bookmark = offset_of(follower);
    follower->next_bookmark_reached = now;
}

static void note_size(struct follower *follower, off_t size) {
    follower->known_size = size;
    follower->signature = signature_before(follower->reader.fd, size);
}

static void resume_at(struct follower *follower, off_t offset) {
    lseek(follower->reader.fd, offset, SEEK_SET);
    note_size(follower, offset);
    follower->bookmarked = follower->next_bookmark = offset;
}

/* Rotation may leave a file that weir has no right to read. */
static void report_failure_to_open(struct follower *follower) {
    bool was_failing = follower->is_failing;
    follower->is_failing = errno != ENOENT;
    if (!follower->is_failing || was_failing)
        return;
    g_autoptr(GError) error = NULL;
    fail_errno(&error, "cannot follow %s", path_of(follower));
    log_failure(follower->site->log, "input_failed", follower->site->settings->endpoint.url, error);
}

static bool open_file(struct follower *follower) {
    follower->reader.fd = open(path_of(follower), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (follower->reader.fd < 0) {
        report_failure_to_open(follower);
        return false;
    }
    follower->is_failing = false;
    resume_at(follower, bookmark_read(follower->bookmark, follower->reader.fd));
    return true;
}

/* The size alone would not tell, if the file has since grown back. */
static void start_over_if_truncated(struct follower *follower) {
    struct stat status;
    if (fstat(follower->reader.fd, &status) < 0)
        return;
    if (status.st_size < position_of(follower) ||
        signature_before(follower->reader.fd, follower->known_size) != follower->signature) {
        reader_finish(&follower->reader);
        resume_at(follower, 0);
    }
    if (status.st_size != follower->known_size)
        note_size(follower, status.st_size);
}

static void at_end_of_file(struct follower *follower, weir_time now) {
    struct reader *reader = &follower->reader;
    if (now - follower->last_growth < SETTLING_TIME)
        return;
    reader_finish(reader);
    if (file_was_replaced(reader->fd, path_of(follower)) && access(path_of(follower), F_OK) == 0) {
        close(reader->fd);
        reader->fd = -1;
    }
}

static void on_timer(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct follower *follower = data;
    struct timeval delay = as_timeval(POLL_INTERVAL);
    if (follower->reader.fd >= 0 || open_file(follower)) {
        weir_time now = clock_monotonic();
        if (follower->bookmark) {
            start_over_if_truncated(follower);
            update_bookmark(follower, now);
        }
        enum read_result result = reader_step(&follower->reader);
        if (result == READ_MORE || result == READ_PAUSE) {
            follower->last_growth = now;
            delay = result == READ_PAUSE ? *READ_PAUSE_TIME : (struct timeval){0};
        } else if (follower->bookmark) {
            at_end_of_file(follower, now);
        } else {
            reader_finish(&follower->reader);
            follower->site->on_end(follower->site->context);
            return;
        }
    }
    event_add(follower->timer, &delay);
}

static void close_follower(struct input *input) {
    struct follower *follower = (struct follower *)input;
    struct intake *intake = follower->site->stations->intake;
    /* A stop delivers or stores what waits, unless an output is down and no disk stands in. */
    if (follower->bookmark && follower->reader.fd >= 0 &&
        (intake->can_secure(intake) || !has_waiting_events(follower, clock_monotonic())))
        bookmark_write(follower->bookmark, follower->reader.fd, offset_of(follower));
    event_free(follower->timer);
    reader_destroy(&follower->reader);
    g_free(follower->bookmark);
    g_free(follower);
}

static struct follower *new_follower(const struct input_site *site, int fd, struct sender sender) {
    struct follower *follower = g_new0(struct follower, 1);
    follower->input.close = close_follower;
    follower->site = site;
    reader_init(&follower->reader, fd, sender, site->settings, site->stations);
    follower->timer = evtimer_new(site->stations->loop, on_timer, follower);
    event_add(follower->timer, &(struct timeval){0});
    return follower;
}

static bool check_start_and_close(int fd, const char *path, GError **error) {
    char start[FOREIGN_MAGIC_SIZE];
    ssize_t size = pread(fd, start, sizeof start, 0);
    close(fd);
    return check_not_foreign(path, (struct text){start, MAX(size, 0)}, error);
}

struct input *file_listen(const struct input_site *site, GError **error) {
    const char *path = site->settings->endpoint.path;
    g_autofree char *name = g_path_get_basename(path);
    struct stat status = {.st_mode = S_IFREG};
    stat(path, &status);
    /* A pipe is opened for writing too, so that it does not end when a writer leaves. */
    bool is_pipe = S_ISFIFO(status.st_mode);
    int fd = open(path, (is_pipe ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && is_pipe)
        return stream_adopt(site, fd, sender_named(name));
    if (fd >= 0 && !check_start_and_close(fd, path, error))
        return NULL;
    if ((fd < 0 && errno != ENOENT) || !S_ISREG(status.st_mode)) {
        errno = fd < 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        fail_errno(error, "cannot follow %s", path);
        return NULL;
    }
    if (fd < 0)
        log_event(site->log, LOG_WARNING, "waiting_for_file",
                  json_pack("{so}", "path", json_from_text(text_of(path))));
    struct follower *follower = new_follower(site, -1, sender_named(name));
    g_autofree char *file_name = file_name_for(path);
    follower->bookmark = g_strdup_printf("%s/bookmark-%s", site->state_directory, file_name);
    return &follower->input;
}

struct input *standard_listen(const struct input_site *site, GError **error) {
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_errno(error, "cannot read standard input");
        return NULL;
    }
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd))
        return stream_adopt(site, fd, sender_named("stdin"));
    return &new_follower(site, fd, sender_named("stdin"))->input;
}

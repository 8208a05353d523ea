/* Opens files and standard input, each as what it turns out to be. */
#include "transport/file/files.h"

#include "base/files.h"
#include "transport/file/follower.h"
#include "transport/file/foreign_file.h"
#include "transport/stream/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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
    g_autofree char *file_name = file_name_for(path);
    g_autofree char *bookmark = g_strdup_printf("%s/bookmark-%s", site->state_directory, file_name);
    return follower_new(site, -1, sender_named(name), bookmark);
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
    return follower_new(site, fd, sender_named("stdin"), NULL);
}

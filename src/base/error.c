#include "base/error.h"

#include <errno.h>

static GQuark domain(void) {
    return g_quark_from_static_string("weir");
}

G_GNUC_PRINTF(4, 0)
static bool set(GError **error, enum exit_status status, int cause, const char *format,
                va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_set_error(error, domain(), status, "%s%s%s", message, cause ? ": " : "",
                cause ? g_strerror(cause) : "");
    return false;
}

#define SET_ERROR(status, cause)                                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    set(error, status, cause, format, arguments);                                                  \
    va_end(arguments)

bool fail(GError **error, const char *format, ...) {
    SET_ERROR(EXIT_FAILED, 0);
    return false;
}

bool fail_errno(GError **error, const char *format, ...) {
    SET_ERROR(EXIT_FAILED, errno);
    return false;
}

bool fail_wrong_call(GError **error, const char *format, ...) {
    SET_ERROR(EXIT_WRONG_CALL, 0);
    return false;
}

enum exit_status exit_status_of(const GError *error) {
    if (error->domain == G_OPTION_ERROR)
        return EXIT_WRONG_CALL;
    return error->domain == domain() ? error->code : EXIT_FAILED;
}

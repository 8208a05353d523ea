/* GCC 12's ThreadSanitizer makes a thread's table of signals in its first call that may block, and
 * forgets a signal that arrives meanwhile. For weir that call is the main loop's first wait, just
 * when a short test may send SIGTERM. So that build makes such a call before it starts. */
#include <poll.h>
#include <stddef.h>

__attribute__((constructor)) static void make_table_of_signals(void) {
    poll(NULL, 0, 0);
}

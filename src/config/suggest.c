/* Guesses what a mistyped word was meant to be. */
#include "config/config.h"

#include <string.h>

enum { LONGEST = 40 };

/* Edits, counting a swap of neighbours as one. */
static size_t distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

char *config_suggest(const char *word, const char *const *choices) {
    const char *nearest = NULL;
    size_t least = 2 + strlen(word) / 4;
    for (const char *const *choice = choices; *choice; choice++) {
        size_t edits = distance(word, *choice);
        if (edits < least) {
            least = edits;
            nearest = *choice;
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return g_strdup_printf("use one of: %s", all);
}

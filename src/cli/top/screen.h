/* Lines of text on the terminal. Whatever does not fit is left out. */
#pragma once

#include "base/json.h"

enum style { PLAIN, STRONG, FAINT, PASSED, HELD, GOOD, BAD, HEADING, CHOSEN };

/* Where the next text goes. The bottom row is kept for `screen_footer`. */
struct pen {
    int row;
    int column;
};

bool screen_open(void);
void screen_close(void);

int screen_width(void);
int rows_left(const struct pen *pen);

struct pen screen_begin(void);
void screen_footer(enum style style, const char *text);
void screen_show(void);

void put(struct pen *pen, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Cut or padded to `width` columns. */
void put_cell(struct pen *pen, enum style style, int width, const char *text);

/* Over at most `most_rows`, each begun at the pen's column. */
void put_wrapped(struct pen *pen, enum style style, int most_rows, const char *text);

/* The last `width` numbers as bars, of which `top` is the highest. */
void put_bars(struct pen *pen, enum style style, int width, const json_t *numbers, double top);

void new_line(struct pen *pen);

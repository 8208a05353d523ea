#include "cli/top/screen.h"

#include <curses.h>
#include <math.h>
#include <term.h>
#include <unistd.h>

bool screen_open(void) {
    int status;
    if (setupterm(NULL, STDOUT_FILENO, &status) != OK) /* where initscr would exit */
        return false;
    del_curterm(cur_term);
    initscr();
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    curs_set(0);
    set_escdelay(50);
    const char *no_colour = g_getenv("NO_COLOR");
    if (has_colors() && !(no_colour && *no_colour)) {
        start_color();
        use_default_colors();
        init_pair(PASSED, COLOR_CYAN, -1);
        init_pair(HELD, COLOR_YELLOW, -1);
        init_pair(GOOD, COLOR_GREEN, -1);
        init_pair(BAD, COLOR_RED, -1);
    }
    return true;
}

void screen_close(void) {
    endwin();
}

int screen_width(void) {
    return COLS;
}

int rows_left(const struct pen *pen) {
    return LINES - 1 - pen->row;
}

struct pen screen_begin(void) {
    erase();
    return (struct pen){0, 0};
}

void screen_show(void) {
    refresh();
}

void new_line(struct pen *pen) {
    *pen = (struct pen){pen->row + 1, 0};
}

static attr_t attributes_of(enum style style) {
    static const attr_t weights[] = {[STRONG] = A_BOLD,
                                     [FAINT] = A_DIM,
                                     [BAD] = A_BOLD,
                                     [HEADING] = A_BOLD | A_UNDERLINE,
                                     [CHOSEN] = A_REVERSE};
    return weights[style] | (style >= PASSED && style <= BAD ? COLOR_PAIR(style) : 0);
}

static int columns_of(gunichar c) {
    return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

/* Where as much of the text ends as fits into `room` columns. */
static const char *fit(const char *text, int room, int *used) {
    for (*used = 0; *text && *used + columns_of(g_utf8_get_char(text)) <= room;
         text = g_utf8_next_char(text))
        *used += columns_of(g_utf8_get_char(text));
    return text;
}

/* No text from the network can steer the terminal. */
static char *harmless(const char *text) {
    g_autofree char *printable = text_printable(text_of(text));
    return g_get_charset(NULL) ? g_steal_pointer(&printable) : g_str_to_ascii(printable, "C");
}

static void draw(struct pen *pen, enum style style, int room, const char *safe) {
    int used;
    const char *end = fit(safe, MIN(room, COLS - pen->column), &used);
    attrset(attributes_of(style));
    if (end > safe)
        mvaddnstr(pen->row, pen->column, safe, (int)(end - safe));
    pen->column += used;
}

void put(struct pen *pen, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = harmless(text);
    if (rows_left(pen) > 0)
        draw(pen, style, COLS, safe);
}

void put_cell(struct pen *pen, enum style style, int width, const char *text) {
    g_autofree char *safe = harmless(text);
    int end = pen->column + width;
    int used;
    bool is_cut = *fit(safe, width, &used);
    if (rows_left(pen) > 0)
        draw(pen, style, width - is_cut, safe);
    put(pen, style, "%s%*s", is_cut ? "~" : "", MAX(end - pen->column - is_cut, 0), "");
}

void put_wrapped(struct pen *pen, enum style style, int most_rows, const char *text) {
    g_autofree char *safe = harmless(text);
    int indent = pen->column;
    for (const char *rest = safe; *rest && most_rows-- > 0 && rows_left(pen) > 0;) {
        int used;
        const char *end = fit(rest, COLS - indent, &used);
        const char *space = *end && most_rows ? memrchr(rest, ' ', end - rest + 1) : NULL;
        g_autofree char *line = g_strndup(rest, (space ? space : end) - rest);
        pen->column = indent;
        draw(pen, style, COLS, line);
        new_line(pen);
        rest = space ? space + 1 : end;
    }
    pen->column = 0;
}

void put_bars(struct pen *pen, enum style style, int width, const json_t *numbers, double top) {
    static const char *const bars[2][9] = {{" ", "_", ".", "-", "=", "+", "*", "%", "#"},
                                           {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    g_autoptr(GString) line = g_string_new("");
    for (long i = (long)json_array_size(numbers) - width; width-- > 0; i++) {
        double value = i < 0 ? 0 : json_number_value(json_array_get(numbers, i));
        size_t height = value > 0 ? (size_t)ceil(8 * MIN(value / top, 1)) : 0;
        g_string_append(line, bars[g_get_charset(NULL) != 0][height]);
    }
    put(pen, style, "%s", line->str);
}

void screen_footer(enum style style, const char *text) {
    g_autofree char *safe = harmless(text);
    draw(&(struct pen){LINES - 1, 0}, style, COLS - 1, safe);
}

/* Runs a file of SQL on a database in memory, and prints each row. */
#include <stdio.h>
#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++)
        printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

int main(int argc, char **argv) {
    static char script[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    sqlite3 *database;
    char *error = NULL;
    if (!file || !fread(script, 1, sizeof script - 1, file) || sqlite3_open(":memory:", &database))
        return 2;
    if (sqlite3_exec(database, script, print_row, NULL, &error)) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    return sqlite3_close(database);
}

/* Where worlds' files are: in the data folder, or wherever --file said. */
#include "proto/model/hash.h"
#include "service/common/log.h"
#include "service/worlds/state.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".db"

collide_status refuse_no_world(const char *name, collide_error *error)
{
    return wire_in_field(
        refuse(error, COLLIDE_NO_WORLD, "there is no world \"%s\"; `open` makes one", name),
        "world", error);
}

world_name files_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    size_t length = dot && dot > stem ? (size_t)(dot - stem) : strlen(stem);

    world_name name = {""};
    size_t used = 0;
    for (size_t i = 0; i < length && used < sizeof name.text - 1; i++) {
        name.text[used] = stem[i];
        if (!world_name_is_valid(name.text, used + 1))
            name.text[used] = used > 0 ? '_' : '\0';
        used += name.text[used] != '\0';
    }
    return used > 0 ? name : (world_name){"world"};
}

bool files_world_of(const char *file_name, world_name *name)
{
    const char *dot = strrchr(file_name, '.');
    if (!dot || (strcmp(dot, EXTENSION) != 0 && strcmp(dot, EXTENSION "-wal") != 0) ||
        !world_name_is_valid(file_name, (size_t)(dot - file_name)))
        return false;
    *name = (world_name){""};
    memcpy(name->text, file_name, (size_t)(dot - file_name));
    return true;
}

/* The count of names if it is not among them. */
static size_t index_of(const world_names *names, const char *name)
{
    size_t i = 0;
    while (i < names->count && strcmp(names->items[i].text, name) != 0)
        i++;
    return i;
}

collide_status files_name_served(service *self, collide_error *error)
{
    world_names *names = &self->file_names;
    for (size_t i = 0; i < self->options.files.count; i++) {
        world_name stem = files_name_of(self->options.files.items[i]), name = stem;
        for (unsigned copy = 2; index_of(names, name.text) < names->count; copy++)
            snprintf(name.text, sizeof name.text, "%.50s-%u", stem.text, copy);
        if (!array_push(names, name))
            return out_of_memory(error);
    }
    return COLLIDE_OK;
}

static collide_status check_length(int length, collide_error *error)
{
    if (length >= PATH_MAX)
        return refuse(error, COLLIDE_STORAGE, "the path of the world's file is too long");
    return COLLIDE_OK;
}

collide_status files_path(const service *self, const char *name, char path[PATH_MAX],
                          collide_error *error)
{
    if (self->options.files.count == 0)
        return check_length(snprintf(path, PATH_MAX, "%s/%s" EXTENSION, self->options.folder, name),
                            error);
    size_t index = index_of(&self->file_names, name);
    if (index == self->file_names.count)
        return refuse_no_world(name, error);
    return check_length(snprintf(path, PATH_MAX, "%s", self->options.files.items[index]), error);
}

collide_status files_backup_path(const service *self, const char *name, char path[PATH_MAX],
                                 collide_error *error)
{
    const char *folder = self->options.folder;
    TRY(check_length(snprintf(path, PATH_MAX, "%s/backups", folder), error));
    mkdir(folder, 0750); /* the loaded worlds can be rescued even if all of it was removed */
    if (mkdir(path, 0750) != 0 && errno != EEXIST)
        return refuse(error, COLLIDE_STORAGE, "cannot make %s: %s", path, strerror(errno));
    return check_length(snprintf(path, PATH_MAX, "%s/backups/%s" EXTENSION, folder, name), error);
}

void files_sweep(const service *self)
{
    char backups[PATH_MAX];
    store_sweep(self->options.folder);
    if (snprintf(backups, sizeof backups, "%s/backups", self->options.folder) < PATH_MAX)
        store_sweep(backups);
}

static collide_status list_folder(const char *folder, world_names *names, collide_error *error)
{
    DIR *entries = opendir(folder);
    if (!entries && errno == ENOENT)
        return COLLIDE_OK;
    if (!entries)
        return refuse(error, COLLIDE_STORAGE, "cannot list %s: %s", folder, strerror(errno));
    bool has_room = true;
    for (struct dirent *entry; has_room && (entry = readdir(entries));) {
        world_name name;
        if (files_world_of(entry->d_name, &name) &&
            strcmp(entry->d_name + strlen(name.text), EXTENSION) == 0)
            has_room = array_push(names, name);
    }
    closedir(entries);
    return has_room ? COLLIDE_OK : out_of_memory(error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const world_name *)a)->text, ((const world_name *)b)->text);
}

collide_status files_list(const service *self, world_names *names, collide_error *error)
{
    if (self->options.files.count == 0)
        TRY(list_folder(self->options.folder, names, error));
    for (size_t i = 0; i < self->file_names.count; i++)
        if (!array_push(names, self->file_names.items[i]))
            return out_of_memory(error);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    return COLLIDE_OK;
}

collide_status files_describe(const service *self, const char *name, store_info *info,
                              store_labels *labels, collide_error *error)
{
    char path[PATH_MAX];
    TRY(files_path(self, name, path, error));
    return files_describe_path(self, path, info, labels, error);
}

collide_status files_describe_path(const service *self, const char *path, store_info *info,
                                   store_labels *labels, collide_error *error)
{
    store_reader *reader = store_reader_create(self->options.store.vfs);
    collide_status status = reader ? store_reader_begin(reader, path, error) : out_of_memory(error);
    if (status == COLLIDE_OK)
        status = store_reader_info(reader, info, error);
    if (status == COLLIDE_OK && labels)
        status = store_read_labels(reader, labels, error);
    store_reader_destroy(reader);
    return status;
}

/* False if there is no such file. */
static bool add_facts(files_facts *facts, const char *path)
{
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;
    const uint64_t numbers[] = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                                (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        facts->digest = hash_mix(facts->digest ^ numbers[i]) + 1;
    facts->bytes += (uint64_t)file.st_size;
    return exists;
}

files_facts files_inspect(const service *self, const char *name)
{
    char path[PATH_MAX], wal_path[PATH_MAX + sizeof "-wal"];
    collide_error error; /* reading the file will meet it too */
    files_facts facts = {0};
    if (files_path(self, name, path, &error) != COLLIDE_OK)
        return facts;
    snprintf(wal_path, sizeof wal_path, "%s-wal", path);
    add_facts(&facts, path);
    facts.has_wal = add_facts(&facts, wal_path);
    return facts;
}

bool files_need_recovery(const service *self, const char *name)
{
    char path[PATH_MAX], journal[PATH_MAX + sizeof "-journal"];
    if (service_is_read_only(self) || files_path(self, name, path, NULL) != COLLIDE_OK)
        return false;
    snprintf(journal, sizeof journal, "%s-journal", path);
    return access(journal, F_OK) == 0 || store_has_stale_wal(path, self->options.store.vfs);
}

collide_status files_open(service *self, const char *path, store **opened, collide_error *error)
{
    const service_host *host = &self->options.host;
    bool has_new_folder = false;
    if (host->keep_folder)
        TRY(host->keep_folder(host->context, &has_new_folder, error));
    if (has_new_folder)
        reserve_move(&self->reserve, self->options.folder);

    bool had_stale_wal = store_has_stale_wal(path, self->options.store.vfs);
    bool lent = reserve_lend(&self->reserve);
    collide_status status = store_open(path, &self->options.store, opened, error);
    reserve_take_back(&self->reserve, lent);
    TRY(status);
    store_info info = store_describe(*opened);
    if (had_stale_wal)
        log_event(LOG_WARN,
                  "the -wal beside %s was another file's, and was renamed to -wal-stale-N", path);
    if (info.lacks_wal)
        log_event(LOG_WARN, "%s lacks its -wal, so any ticks after %" PRIu64 " are missing", path,
                  info.tick);
    return COLLIDE_OK;
}

collide_status files_configure(service *self, store *file, const store_settings *settings,
                               collide_error *error)
{
    bool lent = reserve_lend(&self->reserve);
    collide_status status = store_set_settings(file, settings, error);
    reserve_take_back(&self->reserve, lent);
    return status;
}

collide_status files_close(service *self, store *file, collide_error *error)
{
    bool lent = reserve_lend(&self->reserve);
    collide_status status = store_close(file, error);
    reserve_take_back(&self->reserve, lent);
    return status;
}

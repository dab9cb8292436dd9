/* A whole back end: breadth-first search, on the host's functions for walking a problem.
 *
 *   cc -shared -fPIC -I ../include bfs.c -o libbfs.so
 *   invar check model.spec --plugin ./libbfs.so -b bfs
 */
#include <stdlib.h>

#include "invar_plugin.h"

/* The search is a queue of visits, each of which knows the visit before it. */
typedef struct {
  InvarState state;
  uint64_t steps;
  size_t parent;
} Visit;

static void give_up(const InvarHost *host) {
  host->answer(host, "{\"outcome\": {\"Unknown\": {\"stop\": \"Memory\"}}}");
}

/* Makes room for `needed` items; new ones are zero. */
static void *grown(const InvarHost *host, void *items, size_t *room, size_t needed, size_t size) {
  if (needed <= *room) return items;
  unsigned char *bytes = realloc(items, 2 * needed * size);
  if (!bytes) give_up(host);
  for (size_t i = *room * size; i < 2 * needed * size; i++) bytes[i] = 0;
  *room = 2 * needed;
  return bytes;
}

static void answer_path(const InvarHost *host, const Visit *queue, size_t last) {
  size_t length = queue[last].steps + 1, room = 0;
  InvarState *path = grown(host, NULL, &room, length, sizeof *path);
  for (size_t i = length; i-- > 0; last = queue[last].parent) path[i] = queue[last].state;
  host->answer_path(host, path, length);
}

static void solve(const InvarHost *host) {
  const char *option = host->option(host, "visits");
  size_t most = option ? strtoull(option, NULL, 10) : SIZE_MAX;

  size_t queue_room = 0, next_room = 0, seen_room = 0, queued = 1;
  Visit *queue = grown(host, NULL, &queue_room, 1, sizeof *queue);
  InvarState *next = grown(host, NULL, &next_room, 64, sizeof *next);
  /* For each state, one more than the steps of its last visit. A state is visited again, at each
   * depth, only until the path is long enough to count. */
  uint64_t *seen = NULL;
  queue[0] = (Visit){INVAR_START, (uint64_t)-1, 0};

  for (size_t at = 0; at < queued; at++) {
    uint64_t steps = queue[at].steps + 1;
    if (*host->cancelled) return;
    if (steps > host->max_steps) break;
    if (at > most) host->answer(host, "{\"outcome\": {\"Unknown\": {\"stop\": {\"GaveUp\": \"too many visits\"}}}}");
    if (at % 1024 == 0) host->progress(host, steps, queued);

    size_t count;
    while ((count = host->successors(host, queue[at].state, next, next_room)) == next_room)
      next = grown(host, next, &next_room, count + 1, sizeof *next);

    for (size_t i = 0; i < count; i++) {
      seen = grown(host, seen, &seen_room, next[i] + 1, sizeof *seen);
      if (seen[next[i]] > (steps < host->min_steps ? steps : host->min_steps)) continue;
      seen[next[i]] = steps + 1;
      queue = grown(host, queue, &queue_room, queued + 1, sizeof *queue);
      queue[queued++] = (Visit){next[i], steps, at};
      if (steps >= host->min_steps && host->is_goal(host, next[i])) answer_path(host, queue, queued - 1);
    }
  }
  host->answer_none(host);
}

const InvarPlugin *invar_plugin(void) {
  static const InvarOption options[] = {{"visits", "give up after visiting this many states"}};
  static const InvarPlugin plugin = {
      INVAR_ABI_VERSION, INVAR_SATISFY | INVAR_REACH, "bfs", "breadth-first search, in C", options, 1, solve,
  };
  return &plugin;
}

/* The interface between Invar and a back end in a shared library. See docs/plugins.md.
 *
 * A plugin exports one function, `invar_plugin`. Invar loads the library in a child process and
 * calls `solve` at most once there. Text is UTF-8 and ends with a zero byte. Neither side frees
 * what the other made, and the host copies what it is given before it returns.
 */
#ifndef INVAR_PLUGIN_H
#define INVAR_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever this file or the JSON forms change incompatibly. */
#define INVAR_ABI_VERSION 1

/* Abilities. A plugin is given only problems that need no more than it declares. */
#define INVAR_SATISFY (1u << 0)     /* find a first state */
#define INVAR_EXPLORE (1u << 1)     /* count the reachable states */
#define INVAR_REACH (1u << 2)       /* find a shortest path to a goal */
#define INVAR_CYCLE (1u << 3)       /* find a fair lasso */
#define INVAR_FIXPOINTS (1u << 4)   /* CTL and games */
#define INVAR_COST (1u << 5)        /* cheapest paths */
#define INVAR_ENUMERATE (1u << 6)   /* queries with a projection */
#define INVAR_QUANTIFIERS (1u << 7) /* quantifiers that the compiler did not expand */
#define INVAR_UNBOUNDED (1u << 8)   /* numbers without bounds */

/* No bound on steps, or an unknown figure of progress. */
#define INVAR_NONE UINT64_MAX

/* The host numbers states 0, 1, 2... as `successors` first gives them. */
typedef uint64_t InvarState;

/* Stands before the run: its successors are the first states. */
#define INVAR_START UINT64_MAX

typedef struct InvarHost InvarHost;

/* One problem, and the ways to answer it. It lives until `solve` returns. Any thread may use it. */
struct InvarHost {
  const char *problem;  /* the whole IR problem, as JSON */
  const char *settings; /* threads, memory, options and proof, as JSON */
  uint32_t needs;       /* the abilities that the problem needs */
  uint64_t min_steps;   /* the lengths that a path or lasso may have */
  uint64_t max_steps;
  /* Once this is true, `solve` has a quarter of a second to return. */
  const volatile bool *cancelled;

  /* The value of `--backend-option key=value`, or NULL. */
  const char *(*option)(const InvarHost *host, const char *key);
  void (*progress)(const InvarHost *host, uint64_t depth, uint64_t states);
  /* Hands over one witness of an enumeration, as JSON. False means that no more are wanted. */
  bool (*offer)(const InvarHost *host, const char *witness);
  /* Gives the answer, as JSON. Any answer ends the process: the call does not return. */
  void (*answer)(const InvarHost *host, const char *answer);

  /* The rest walks a finite problem without reading it. If one of these cannot do its job, the
   * host answers with the reason and ends the process. */

  /* Writes up to `capacity` successors, one for each step, and returns how many. If that is
   * `capacity`, there may be more. */
  size_t (*successors)(const InvarHost *host, InvarState state, InvarState *out, size_t capacity);
  bool (*is_goal)(const InvarHost *host, InvarState state);
  /* Answers with a path of `length` states, each a successor of the one before. */
  void (*answer_path)(const InvarHost *host, const InvarState *path, size_t length);
  /* Answers that there is no witness of any allowed length. */
  void (*answer_none)(const InvarHost *host);
};

typedef struct InvarOption {
  const char *key;
  const char *help;
} InvarOption;

typedef struct InvarPlugin {
  uint32_t abi_version; /* INVAR_ABI_VERSION; it comes first in every version */
  uint32_t abilities;
  const char *name; /* for `-b`: ASCII letters, digits, `-` and `_` */
  const char *description;
  const InvarOption *options;
  size_t option_count;
  void (*solve)(const InvarHost *host);
} InvarPlugin;

/* The result, and all that it points to, must live as long as the library. */
__attribute__((visibility("default"))) const InvarPlugin *invar_plugin(void);

#ifdef __cplusplus
}
#endif

#endif

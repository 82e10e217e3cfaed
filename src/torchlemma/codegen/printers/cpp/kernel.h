// What a printed kernel hands to the driver.
//
// A kernel never sees a tensor. Its lanes are either neighbouring entries of one row, or the
// same entry of neighbouring rows; row values are vectors too, so one code serves both.

enum Reduction { ROW_SUM, ROW_MAX };

INLINE Vector neutral(int kind) { return splat(kind == ROW_SUM ? 0 : -__builtin_inf()); }

// Joins two partial results, whether they come from lanes, tiles or threads. NaN wins.
INLINE Vector merge(int kind, Vector a, Vector b) {
  return kind == ROW_SUM ? a + b : where(b != b, b, greater(b, a));
}

// A run of `count` vectors, from this position in the row on. Each takes `advance` positions.
struct Span {
  int64_t first;
  int count, advance;
};

INLINE Vector lane_numbers() {
  Vector lane;
  _Pragma("GCC unroll 32") for (int l = 0; l < LANES; l++) lane.r[l / WIDTH][l % WIDTH] = l;
  return lane;
}

INLINE Vector first_positions(Span span) {
  return span.advance == 1 ? splat(span.first) : splat(span.first) + lane_numbers();
}

// Entries that lie side by side: in a tensor itself, or in a buffer of the driver's.
struct Tile {
  char* data;
  int type;
  int ahead;  // bytes from here to what will be needed next
};

// Memory is slow, and the longest pass has time to wait for what the others will need.
INLINE void fetch_ahead(Tile tile, int i) {
  const char* next = tile.data + tile.ahead + i * (tile.type == NATIVE ? sizeof(real) : 2);
  for (int b = 0; b < LANES * int(sizeof(real)); b += 64) __builtin_prefetch(next + b, 0, 2);
}

// A kernel with a shortcut tests each row, and is sure of a unit of work if all its rows pass.
enum When { ALWAYS, IF_SURE, IF_IN_DOUBT };

struct Pass {
  // Reads and writes a span of each operand's tile, and reduces it to `partials`.
  void (*sweep)(const Vector* row, const Tile* tiles, Span span, Vector* partials);
  // Computes the row values that follow from this pass's reductions.
  void (*advance)(Vector* row);
  uint64_t touched;  // bit k: the pass uses tile k
  uint64_t fetched;  // or asks for it to be in cache later
  int reductions;
  int first_slot;  // of the reductions' results
  const int* kinds;
  When when;
};

struct Kernel {
  void (*begin)(Vector* row);
  const Pass* passes;
  int pass_count;
  const int* slots;  // where each operand lives among the row values; -1 for elements
  int inputs, operands, slot_count;
  int scratch_rows;  // carry element values between passes; their tiles follow the operands'
  int sure;          // the slot of the test's result
  int tested_after;  // so many passes, or -1
  void (*accept)(Vector* row);  // computes the outputs of rows that have all passed
};

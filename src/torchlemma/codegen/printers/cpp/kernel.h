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

// A run of `count` vectors. The first holds the entries at these positions in their rows.
struct Span {
  Vector first;
  int count, advance;
};

// Entries that lie side by side: in a tensor itself, or in a buffer of the driver's.
struct Tile {
  char* data;
  int type;
};

struct Pass {
  // Reads and writes a span of each operand's tile, and reduces it to `partials`.
  void (*sweep)(const Vector* row, const Tile* tiles, Span span, Vector* partials);
  // Computes the row values that follow from this pass's reductions.
  void (*advance)(Vector* row);
  uint64_t touched;  // bit k: the pass uses tile k
  int reductions;
  int first_slot;  // of the reductions' results
  const int* kinds;
};

struct Kernel {
  void (*begin)(Vector* row);
  const Pass* passes;
  int pass_count;
  const int* slots;  // where each operand lives among the row values; -1 for elements
  int inputs, operands, slot_count;
  int scratch_rows;  // carry element values between passes; their tiles follow the operands'
};

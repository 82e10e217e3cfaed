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

#define HOT __attribute__((always_inline))

// A running reduction. Sums carry their rounding error, so it does not grow with the length.
struct Total {
  Vector value, error;
  HOT void reset(int kind) { value = neutral(kind), error = splat(0); }
  HOT void add(int kind, Vector x) {
    Vector sum = merge(kind, value, x), taken = sum - value;
    if (kind == ROW_SUM) error = error + ((value - (sum - taken)) + (x - taken));
    value = sum;
  }
  HOT Vector result() const { return where(error != error, value, value + error); }
};

INLINE Vector lane_numbers() {
  Vector lane;
  _Pragma("GCC unroll 32") for (int l = 0; l < LANES; l++) lane.r[l / WIDTH][l % WIDTH] = l;
  return lane;
}

// Every lane of the result holds the reduction of all the lanes of x.
template <int DISTANCE = LANES / 2>
INLINE Vector merge_lanes(int kind, Vector x) {
  if constexpr (DISTANCE == 0) return x;
  else return merge_lanes<DISTANCE / 2>(kind, merge(kind, x, exchanged<DISTANCE>(x)));
}

// A tile's `size` numbers, which are at least a vector, from this position in the row on.
struct Span {
  int64_t first;
  int size;
  bool across;  // lanes are rows
  HOT Vector positions() const { return across ? splat(first) : splat(first) + lane_numbers(); }
  HOT Vector moved(int i) const { return splat(i >> across * __builtin_ctz(LANES)); }
};

constexpr int BLOCK = 16;  // vectors summed plainly, before compensation takes over

// The vectors of a span from `start` on that are reduced together. A ragged end becomes a whole
// vector, by taking in `again` entries that are done already.
struct Block {
  int start, stop, again;
  HOT Block(int from, int size) {
    const int left = size - from, whole = left & -LANES;
    again = whole ? 0 : LANES - left, start = from - again;
    stop = whole ? from + (whole < BLOCK * LANES ? whole : BLOCK * LANES) : size;
  }
  HOT void add(int kind, Vector partial, Total& total) const {
    if (again) partial = where(splat(again) <= lane_numbers(), partial, neutral(kind));
    total.add(kind, partial);
  }
};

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

// An operand with a value for each entry; or an output that is the sum of such over the rows.
enum Slot { ELEMENTS = -1, COLUMNS = -2 };

struct Pass {
  // Reads and writes a span of each operand's tile, and adds its terms to the `totals`.
  void (*sweep)(const Vector* row, const Tile* tiles, Span span, Total* totals);
  // Computes the row values that follow from this pass's reductions.
  void (*advance)(Vector* row, const Total* totals, bool across);
  uint64_t touched;  // bit k: the pass uses tile k
  uint64_t fetched;  // or asks for it to be in cache later
  int reductions;
  const int* kinds;
  When when;
};

struct Kernel {
  void (*begin)(Vector* row);
  const Pass* passes;
  int pass_count;
  const int* slots;  // where each operand lives among the row values, or else one of `Slot`
  int inputs, operands, slot_count;
  int scratch_rows;  // carry element values between passes; their tiles follow the operands'
  int sure;          // the slot of the test's result
  int tested_after;  // so many passes, or -1
  void (*accept)(Vector* row);  // computes the outputs of rows that have all passed
  void (*doubt)(Vector* row);   // or else what the careful passes begin with
};

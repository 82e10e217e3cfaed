// Runs a kernel over tensors: splits the rows into tiles, shares them among threads, and
// merges the partial reductions in an order that does not depend on the number of threads.

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

constexpr int TILE = 128;            // vectors in a tile
constexpr int CREW = 16, TURN = 32;  // where rows are columns: units in hand, vectors of each
constexpr int64_t SEGMENT = 1 << 15;  // entries of a row that one thread takes at a time
constexpr int64_t GRAIN = 1 << 13;    // entries that are worth waking a thread for
constexpr int64_t CACHED_ROW = 1 << 20, AHEAD = 2048;  // bytes
constexpr int MAX_OPERANDS = 64, MAX_REDUCTIONS = 24;  // backends/cpp.py checks both

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t most(int64_t a, int64_t b) { return a < b ? b : a; }
INLINE int64_t pieces(int64_t total, int64_t size) { return (total + size - 1) / size; }

// One call. `rank` dimensions count the rows. A row is made of runs of evenly spaced entries,
// and `depth` more dimensions count those; most rows are one run.
// `layout` is: rank, depth, row length, run length, the sizes of those dimensions, and for each
// operand its type, the index of its argument, its offset from that, its step along a run, and
// its strides. An argument is a pointer, or a double where the type is NUMBER.
struct Call {
  const Kernel* kernel;
  const int64_t* layout;
  void* const* arguments;
  int rank, depth;
  int64_t length, run, rows, units, segments, scratch_length, tile;
  double* shares;  // if the first output is to be summed over the rows: each unit's part
  bool across;  // lanes are rows; a unit of work is then LANES rows, and otherwise one

  struct { char* data; int64_t step, stride; int type, ahead; } operands[MAX_OPERANDS];
  uint64_t located, by_row;  // operands that have a place for each row; with one value there
  uint64_t same;  // inputs that are one short row for all, whose tile is filled once
  uint64_t direct;  // operands whose rows a kernel can read or write where they lie

  // Each output of COLUMNS has a scratch row for each group of `fold` units, which adds up theirs.
  uint64_t columns;
  int64_t fold, groups;
  Vector* sums;
  Vector* sums_of(int k, int64_t group) const {
    return sums + (__builtin_popcountll(columns >> k >> 1) * groups + group) * scratch_length;
  }
  // Idle lanes must not be counted, so a unit that has some is a group of its own.
  int64_t full_units() const { return across ? rows / LANES : rows; }
  int64_t first_of(int64_t group) const {
    return group == groups ? units : least(group * fold, full_units());
  }

  const int64_t* operand(int k) const { return layout + (k + 1) * (4 + rank + depth); }
  void read_operand(int k) {
    const int type = operand(k)[0];
    void* const* argument = arguments + operand(k)[1];
    char* data = (char*)argument;
    if (type != NUMBER) data = (char*)*argument + operand(k)[2] * TYPE_BYTES[type];
    // A row that stays in cache from pass to pass leaves time to fetch the next one.
    const int64_t next_row = operand(k)[3 + rank] * TYPE_BYTES[type];
    const bool passes = kernel->passes[0].reductions && kernel->pass_count > 1;
    const bool by_rows = passes && k < kernel->inputs && next_row > 0 && next_row <= CACHED_ROW;
    operands[k] = {data, operand(k)[3], operand(k)[4], type, int(by_rows ? next_row : AHEAD)};
  }
  int type(int k) const { return operands[k].type; }
  int64_t step(int k) const { return operands[k].step; }
  void* data(int k) const { return operands[k].data; }
  Vector number(int k) const { return splat(bit_cast<double>(*(void**)data(k))); }
  bool is_elements(int k) const { return kernel->slots[k] < 0; }
  bool is_contiguous(int k) const { return !across && is_loadable(type(k)) && step(k) == 1; }
  int64_t locate(int k, int first, int dims, int64_t index) const {
    const int64_t *sizes = layout + 4 + first, *strides = operand(k) + 4 + first;
    int64_t total = 0;
    for (int d = dims - 1; d > 0; d--) total += index % sizes[d] * strides[d], index /= sizes[d];
    return total + index * strides[0];
  }
  int64_t offset(int k, int64_t row) const {
    return rank == 1 ? row * operands[k].stride : locate(k, 0, rank, row);
  }
  int64_t within_row(int k, int64_t entry) const {
    return depth ? locate(k, rank, depth, entry / run) + entry % run * step(k) : entry * step(k);
  }
  int64_t left_in_run(int64_t entry) const { return run - (depth ? entry % run : entry); }
  bool is_one_tile() const { return length && length <= tile * (across ? 1 : LANES); }
  // The last segment takes in an end that is shorter than a vector.
  int64_t end_of(int64_t segment) const {
    return segment + 1 == segments ? length : (segment + 1) * SEGMENT;
  }
};

// The state of the work on one unit.
struct Worker {
  const Call* call;
  Vector* row;    // the row values
  real* buffers;  // a tile for each operand
  Vector* scratch;
  int rows;
  bool sure;        // of all its rows, by the kernel's test
  uint64_t loaded;  // operands whose tile already holds the whole unit
  uint64_t numbers;  // operands that are one number, whose tile is filled once and for all
  Total of_segment[MAX_REDUCTIONS], of_row[MAX_REDUCTIONS];
  int64_t offsets[MAX_OPERANDS][LANES];
  Tile at_start[MAX_OPERANDS];  // of the row, for those that `in_line` names
  uint64_t in_line;

  Piece piece(int k, int64_t start, int64_t length) const {
    return {offsets[k], rows, call->across ? LANES : 1, start, call->step(k), int(length)};
  }

  template <bool WRITE>
  void move_entries(int k, int64_t start, int64_t length, real* tile) const {
    for (int64_t part; length; start += part, length -= part) {
      part = least(length, call->left_in_run(start));
      const Piece next = piece(k, call->within_row(k, start), part);
      transfer<WRITE>(call->data(k), call->type(k), next, tile);
      tile += part * next.spacing;
    }
  }

  void prepare() {
    memset(row, 0, call->kernel->slot_count * sizeof(Vector));
    numbers = 0;
    for (int k = 0; k < call->kernel->inputs; k++) {
      if (call->type(k) != NUMBER) continue;
      numbers |= 1ull << k;
      if (!call->is_elements(k)) row[call->kernel->slots[k]] = call->number(k);
      for (int j = 0; call->is_elements(k) && j < call->tile; j++)
        store(buffers + (k * call->tile + j) * LANES, call->number(k));
    }
    loaded = numbers, in_line = call->direct | call->columns;
    for (int j = 0, k = call->kernel->operands; j < call->kernel->scratch_rows; j++, k++)
      at_start[k] = {(char*)(scratch + j * call->scratch_length), NATIVE}, in_line |= 1ull << k;
    for (int k = 0; k < call->kernel->operands; k++) {
      at_start[k] = {(char*)(buffers + k * call->tile * LANES), NATIVE};
      if (call->direct >> k & 1) at_start[k] = {nullptr, call->type(k), call->operands[k].ahead};
    }
  }

  void join(int64_t group) {
    for (uint64_t todo = call->columns; todo; todo &= todo - 1) {
      const int k = __builtin_ctzll(todo);
      at_start[k].data = (char*)call->sums_of(k, group);
    }
  }

  void clear(int64_t group) const {
    for (uint64_t todo = call->columns; todo; todo &= todo - 1)
      memset(call->sums_of(__builtin_ctzll(todo), group), 0, call->scratch_length * sizeof(Vector));
  }

  // Adds up the groups' sums for a stretch of TURN vectors, and writes them to the output.
  void write_columns(int k, int64_t first) const {
    const int64_t all = call->across ? call->length : pieces(call->length, LANES);
    const int count = least(TURN, all - first);
    Total totals[TURN];
    for (int j = 0; j < count; j++) totals[j].reset(ROW_SUM);
    for (int64_t group = 0; group < call->groups; group++) {
      const int64_t left = call->across ? call->rows - call->first_of(group) * LANES : LANES;
      const Mask used = lane_numbers() < splat(least(left, LANES));
      const Vector* sums = call->sums_of(k, group) + first;
      for (int j = 0; j < count; j++) totals[j].add(ROW_SUM, where(used, sums[j], splat(0)));
    }
    for (int j = 0; j < count; j++) {
      const Vector total = totals[j].result();
      real lanes[LANES];
      store(lanes, call->across ? merge_lanes(ROW_SUM, total) : total);
      const int64_t origin = 0, start = (first + j) * (call->across ? 1 : LANES);
      const int length = call->across ? 1 : least(LANES, call->length - start);
      real* const fresh = call->across ? lanes : lanes + LANES - length;
      transfer<true>(call->data(k), call->type(k), {&origin, 1, 1, start, 1, length}, fresh);
    }
  }

  HOT void begin(int64_t unit) {
    const Kernel& kernel = *call->kernel;
    const int64_t first = call->across ? unit * LANES : unit;
    rows = call->across ? least(LANES, call->rows - first) : 1;
    loaded &= numbers | call->same;
    for (uint64_t todo = call->located; todo; todo &= todo - 1) {
      const int k = __builtin_ctzll(todo);
      const int64_t offset = offsets[k][0] = call->offset(k, first);
      if (call->direct >> k & 1) {
        at_start[k].data = (char*)call->data(k) + offset * TYPE_BYTES[call->type(k)];
        continue;
      }
      for (int l = 1; l < rows; l++) offsets[k][l] = call->offset(k, first + l);
      if (k < kernel.inputs && call->by_row >> k & 1) row[kernel.slots[k]] = row_value(k);
    }
    kernel.begin(row);
    sure = false, judge(0);
  }

  HOT Vector row_value(int k) const {
    if (rows == 1 && call->type(k) == NATIVE) return splat(((real*)call->data(k))[offsets[k][0]]);
    real lanes[LANES];
    transfer<false>(call->data(k), call->type(k), piece(k, 0, 1), lanes);
    for (int l = rows; l < LANES; l++) lanes[l] = lanes[0];
    return load(lanes);
  }

  // Reads the test, if it is known once so many passes have ended.
  void judge(int passes) {
    if (passes != call->kernel->tested_after) return;
    const Vector passed = row[call->kernel->sure];
    sure = true;
    for (int l = 0; l < rows; l++) sure &= passed.r[l / WIDTH][l % WIDTH] != 0;
    (sure ? call->kernel->accept : call->kernel->doubt)(row);
  }

  HOT void finish(int64_t unit) {
    const Kernel& kernel = *call->kernel;
    for (uint64_t todo = call->by_row >> kernel.inputs << kernel.inputs; todo; todo &= todo - 1) {
      const int k = __builtin_ctzll(todo);
      real* const lanes = (real*)(row + kernel.slots[k]);
      if (call->shares && k == kernel.inputs) {
        double share = 0;
        for (int l = 0; l < rows; l++) share += lanes[l];
        call->shares[unit] = share;
      } else if (rows == 1 && call->type(k) == NATIVE) {
        ((real*)call->data(k))[offsets[k][0]] = *lanes;
      } else {
        transfer<true>(call->data(k), call->type(k), piece(k, 0, 1), lanes);
      }
    }
  }

  // Runs a pass over `length` entries.
  HOT void sweep_tile(const Pass& pass, int64_t start, int64_t length) {
    const int spacing = call->across ? LANES : 1;
    const Span span = {start, int(length * spacing), call->across};
    const uint64_t elsewhere = pass.touched & ~(in_line | loaded);
    if (!start && !elsewhere) return pass.sweep(row, at_start, span, of_segment);
    Tile tiles[MAX_OPERANDS];
    for (uint64_t todo = pass.touched | pass.fetched; todo; todo &= todo - 1) {
      const int k = __builtin_ctzll(todo);
      tiles[k] = at_start[k];
      if (in_line >> k & 1) tiles[k].data += start * spacing * TYPE_BYTES[tiles[k].type];
    }
    sweep_buffered(pass, span, length, tiles, elsewhere);
  }

  void sweep_buffered(const Pass& pass, Span span, int64_t length, Tile* tiles, uint64_t todo) {
    const int64_t start = span.first;
    uint64_t unwritten = 0;
    for (; todo; todo &= todo - 1) {
      const int k = __builtin_ctzll(todo), type = call->type(k);
      real* const tile = (real*)tiles[k].data;
      if (call->is_contiguous(k) && length <= call->left_in_run(start)) {
        const int64_t entry = offsets[k][0] + call->within_row(k, start);
        tiles[k] = {(char*)call->data(k) + entry * TYPE_BYTES[type], type, call->operands[k].ahead};
      } else if (k >= call->kernel->inputs) {
        unwritten |= 1ull << k;
      } else {
        move_entries<false>(k, start, length, tile);
        // Idle lanes repeat the first: stale memory could hold slow subnormals.
        for (int j = 0; span.across && rows < LANES && j < length; j++)
          for (int l = rows; l < LANES; l++) tile[j * LANES + l] = tile[j * LANES];
        // A tile of a broadcast operand serves the whole row.
        const bool repeats = !call->step(k) && !call->depth && span.size == call->tile * LANES;
        if (length == call->length || repeats) loaded |= 1ull << k;
      }
    }
    pass.sweep(row, tiles, span, of_segment);
    for (; unwritten; unwritten &= unwritten - 1) {
      const int k = __builtin_ctzll(unwritten);
      move_entries<true>(k, start, length, (real*)tiles[k].data);
    }
  }

  bool takes(const Pass& pass) const {
    return pass.when == ALWAYS || sure == (pass.when == IF_SURE);
  }

  void reset(const Pass& pass, Total* totals) {
    for (int r = 0; r < pass.reductions; r++) totals[r].reset(pass.kinds[r]);
  }

  void keep_segment(const Pass& pass, Vector* results) const {
    for (int r = 0; r < pass.reductions; r++) results[r] = of_segment[r].result();
  }

  void add_segment(const Pass& pass, const Vector* results) {
    for (int r = 0; r < pass.reductions; r++) of_row[r].add(pass.kinds[r], results[r]);
  }

  void conclude(const Pass& pass, const Total* totals) {
    pass.advance(row, totals, call->across);
    judge(&pass + 1 - call->kernel->passes);
  }
};

// Workers that take turns on neighbouring units, a tile each. Where rows are columns in memory,
// one unit alone would use a sliver of each page that it visits.
struct Crew {
  Worker* members[CREW];
  int count;
  Worker* const* begin() const { return members; }
  Worker* const* end() const { return members + count; }

  void sweep_segment(const Pass& pass, int64_t segment) const {
    const Call& call = *members[0]->call;
    for (Worker* worker : *this) worker->reset(pass, worker->of_segment);
    const int64_t stop = call.end_of(segment), whole = call.tile * (call.across ? 1 : LANES);
    for (int64_t start = segment * SEGMENT, length; start < stop; start += length) {
      length = least(stop - start, whole);
      // No tile is left shorter than a vector, and the blocks stay where they were.
      if (const int64_t left = stop - start - length; !call.across && left && left < LANES)
        length -= BLOCK * LANES;
      for (Worker* worker : *this) worker->sweep_tile(pass, start, length);
    }
  }

  void sweep(const Pass& pass) const {
    const int64_t segments = members[0]->call->segments;
    if (segments == 1) {
      sweep_segment(pass, 0);
      for (Worker* worker : *this) worker->conclude(pass, worker->of_segment);
      return;
    }
    for (Worker* worker : *this) worker->reset(pass, worker->of_row);
    for (int64_t segment = 0; segment < segments; segment++) {
      sweep_segment(pass, segment);
      Vector results[MAX_REDUCTIONS];
      for (Worker* worker : *this)
        worker->keep_segment(pass, results), worker->add_segment(pass, results);
    }
    for (Worker* worker : *this) worker->conclude(pass, worker->of_row);
  }
};

static void run_units(Worker* workers, int count, int64_t unit) {
  const Kernel& kernel = *workers->call->kernel;
  if (const Call& call = *workers->call; count == 1 && call.is_one_tile()) {
    workers->begin(unit);
    for (const Pass* pass = kernel.passes; pass < kernel.passes + kernel.pass_count; pass++) {
      if (!workers->takes(*pass)) continue;
      workers->reset(*pass, workers->of_segment);
      workers->sweep_tile(*pass, 0, call.length);
      workers->conclude(*pass, workers->of_segment);
    }
    return workers->finish(unit);
  }
  for (int w = 0; w < count; w++) workers[w].begin(unit + w);
  for (int p = 0; p < kernel.pass_count; p++) {
    Crew crew;
    crew.count = 0;
    for (int w = 0; w < count; w++)
      if (workers[w].takes(kernel.passes[p])) crew.members[crew.count++] = workers + w;
    if (crew.count) crew.sweep(kernel.passes[p]);
  }
  for (int w = 0; w < count; w++) workers[w].finish(unit + w);
}

// OpenMP's way to run a job on each thread of a team. backends/cpp.py sets it to torch's own.
extern "C" {
void (*run_on_team)(void (*job)(void*), void* data, unsigned threads, unsigned flags);
}

// Calls task(thread, index) for each index below `count`, handing them out `batch` at a time.
template <class Task>
static void in_parallel(int threads, int64_t count, int64_t batch, Task task) {
  int64_t next = 0;
  int started = 0;
  auto work = [&] {
    const int thread = __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
    for (int64_t i; (i = __atomic_fetch_add(&next, batch, __ATOMIC_RELAXED)) < count;)
      for (int64_t stop = least(i + batch, count); i < stop; i++) task(thread, i);
  };
  if (threads == 1) return work();  // a forked child must not touch its parent's thread pool
  typedef decltype(work) Work;
  if (run_on_team) return run_on_team([](void* job) { (*(Work*)job)(); }, &work, threads, 0);
  pthread_t* helpers = (pthread_t*)__builtin_alloca(threads * sizeof(pthread_t));
  int running = 0;
  auto enter = [](void* job) -> void* { return (*(Work*)job)(), nullptr; };
  for (int t = 1; t < threads; t++) running += !pthread_create(helpers + running, 0, enter, &work);
  work();
  while (running) pthread_join(helpers[--running], 0);
}

static double sum_in_pairs(const double* x, int64_t n) {
  return n == 1 ? *x : sum_in_pairs(x, n / 2) + sum_in_pairs(x + n / 2, n - n / 2);
}

// Faulting in a fresh output 4 kB at a time takes longer than computing it.
static void ask_for_huge_pages(const Call& call, int k) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t HUGE_PAGE = 2 << 20;
  const uintptr_t entries = call.offset(k, call.rows - 1) + call.within_row(k, call.length - 1) + 1;
  const uintptr_t start = (uintptr_t)call.data(k), first = (start + HUGE_PAGE - 1) & -HUGE_PAGE;
  const uintptr_t stop = (start + entries * TYPE_BYTES[call.type(k)]) & -HUGE_PAGE;
  if (stop > first + HUGE_PAGE) madvise((void*)first, stop - first, MADV_HUGEPAGE);
#endif
}

// There is at least one row. With `summed`, the first output is one number: the sum over the rows.
// Returns 0, or 1 if there was no memory to work in.
extern "C" int run(const Kernel* kernel, const int64_t* layout, void* const* arguments,
                   int summed, int threads) {
  Call call = {kernel, layout, arguments, int(layout[0]), int(layout[1]), layout[2], layout[3], 1};
  for (int d = 0; d < call.rank; d++) call.rows *= layout[4 + d];
  for (int k = 0; k < kernel->operands; k++) call.read_operand(k);
  bool in_columns = call.rows >= LANES;  // neighbouring rows are neighbours in memory
  for (int k = 0; k < kernel->operands; k++) {
    if (kernel->slots[k] == COLUMNS) call.columns |= 1ull << k;
    if (kernel->slots[k] != ELEMENTS) continue;
    in_columns &= call.step(k) != 1 && call.operand(k)[3 + call.rank] <= 1;
    if (k >= kernel->inputs && call.length) ask_for_huge_pages(call, k);
  }
  call.across = call.length <= TILE || in_columns;
  call.units = call.across ? pieces(call.rows, LANES) : call.rows;
  call.segments = pieces(call.length - (call.across ? 0 : LANES - 1), SEGMENT);
  for (int k = 0; k < kernel->operands; k++) {
    const int slot = kernel->slots[k];
    call.direct |= uint64_t(slot == ELEMENTS && call.is_contiguous(k) && !call.depth) << k;
    call.located |= uint64_t(slot != COLUMNS && call.type(k) != NUMBER) << k;
    call.same |= uint64_t(call.length <= TILE && call.rank == 1 && !call.operands[k].stride) << k;
    call.by_row |= uint64_t(slot >= 0) << k;
  }
  // The groups depend on the sizes alone, and so the bits do not on the threads.
  call.fold = least(most(call.units / 16, 4), 64);
  if (call.columns) call.groups = pieces(call.full_units(), call.fold) + call.units - call.full_units();
  threads = least(threads, least(call.units * call.segments, call.rows * call.length / GRAIN));
  if (threads < 1) threads = 1;
  // With too few units to go round, the threads share each one, segment by segment.
  const bool shared = threads > 1 && call.segments > 1 && call.units < 4 * threads;

  // An odd length keeps the scratch rows from competing for the same cache sets.
  call.scratch_length = (call.across ? call.length : pieces(call.length, LANES)) | 1;
  const bool far_apart = in_columns && call.length > TILE && !shared && !call.columns;
  const int crew = far_apart ? least(CREW, pieces(call.units, 2 * threads)) : 1;
  call.tile = least(crew > 1 ? TURN : TILE, call.scratch_length);
  const int64_t count = threads * crew;
  const int64_t before_scratch = kernel->slot_count + kernel->operands * call.tile;
  const int64_t each = before_scratch + kernel->scratch_rows * call.scratch_length;
  const int64_t own = pieces(count * sizeof(Worker), sizeof(Vector));
  const int64_t sums = __builtin_popcountll(call.columns) * call.groups * call.scratch_length;
  const int64_t vectors = own + count * each + sums + (shared ? call.segments * MAX_REDUCTIONS : 0);
  const int64_t bytes = vectors * sizeof(Vector) + (summed ? call.units * sizeof(double) : 0);
  Vector* memory;
  if (posix_memalign((void**)&memory, 64, bytes)) return 1;
  call.shares = summed ? (double*)(memory + vectors) : nullptr;
  call.sums = memory + own + count * each;
  Worker* const workers = (Worker*)memory;
  for (int t = 0; t < count; t++) {
    Worker& worker = workers[t];
    worker.call = &call;
    worker.row = memory + own + t * each;
    worker.buffers = (real*)(worker.row + kernel->slot_count);
    worker.scratch = memory + own + (shared ? 0 : t) * each + before_scratch;
    worker.prepare();
  }

  if (!shared && call.columns) {
    in_parallel(threads, call.groups, 1, [&](int thread, int64_t group) {
      workers[thread].clear(group), workers[thread].join(group);
      for (int64_t unit = call.first_of(group); unit < call.first_of(group + 1); unit++)
        run_units(workers + thread, 1, unit);
    });
  } else if (!shared) {
    const int64_t task_size = (call.length + 1) * (call.across ? LANES : 1) * crew;
    // Long runs of rows keep a thread on what it has fetched ahead.
    const int64_t batch = most(pieces(GRAIN, task_size), call.units / crew / (8 * threads));
    in_parallel(threads, pieces(call.units, crew), batch, [&](int thread, int64_t task) {
      run_units(workers + thread * crew, least(crew, call.units - task * crew), task * crew);
    });
  }
  Vector* const results = call.sums + sums;
  for (int64_t unit = 0, group = -1; shared && unit < call.units; unit++) {
    if (call.columns && unit == call.first_of(group + 1)) workers->clear(++group);
    for (int t = 0; t < threads; t++) workers[t].join(group), workers[t].begin(unit);
    for (int p = 0; p < kernel->pass_count; p++) {
      const Pass& pass = kernel->passes[p];
      if (!workers->takes(pass)) continue;
      // Runs of segments keep two threads from faulting in the same huge page.
      in_parallel(threads, call.segments, pieces(call.segments, 4 * threads),
                  [&](int thread, int64_t segment) {
                    Crew{{workers + thread}, 1}.sweep_segment(pass, segment);
                    workers[thread].keep_segment(pass, results + segment * MAX_REDUCTIONS);
                  });
      workers->reset(pass, workers->of_row);
      for (int64_t segment = 0; segment < call.segments; segment++)
        workers->add_segment(pass, results + segment * MAX_REDUCTIONS);
      workers->conclude(pass, workers->of_row);
      for (int t = 1; t < threads; t++)
        memcpy(workers[t].row, workers->row, kernel->slot_count * sizeof(Vector));
    }
    workers->finish(unit);
  }
  for (uint64_t todo = call.columns; todo; todo &= todo - 1) {
    const int64_t turns = pieces(call.across ? call.length : pieces(call.length, LANES), TURN);
    in_parallel(sums * LANES < 16 * GRAIN ? 1 : threads, turns, 1, [&](int thread, int64_t turn) {
      workers[thread].write_columns(__builtin_ctzll(todo), turn * TURN);
    });
  }
  if (summed) *(real*)call.data(kernel->inputs) = sum_in_pairs(call.shares, call.units);
  free(memory);
  return 0;
}

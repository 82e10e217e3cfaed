// Moves values between tensors of any dtype and strides, and contiguous tiles of `real`.

constexpr int TYPE_BYTES[] = {8, 2, 2, 4, 8, 1, 8};

template <class To, class From>
INLINE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

struct BFloat16 {
  uint16_t bits;
  explicit BFloat16(real value) {
    uint32_t x = bit_cast<uint32_t>(float(value));
    bits = value != value ? 0x7fc0 : (x + 0x7fff + (x >> 16 & 1)) >> 16;
  }
  explicit operator real() const { return bit_cast<float>(uint32_t(bits) << 16); }
};

struct Float16 {
  uint16_t bits;
  explicit Float16(real value) {
    uint32_t x = bit_cast<uint32_t>(float(value)), size = x & 0x7fffffff;
    uint32_t normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    // Next to 0.5, floats lie as far apart as float16's subnormals, so the addition rounds.
    uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(size) + 0.5f) - (126u << 23);
    uint32_t result = size < (113u << 23) ? subnormal : normal;
    result = size >= (143u << 23) ? 0x7c00 : result;
    bits = (size > 0x7f800000 ? 0x7e00 : result) | (x >> 16 & 0x8000);
  }
  explicit operator real() const {
    uint32_t size = bits & 0x7fff;
    uint32_t normal = (size << 13) + (size >= 0x7c00 ? 224u << 23 : 112u << 23);
    uint32_t subnormal = bit_cast<uint32_t>(float(int32_t(size)) * 0x1p-24f);
    return bit_cast<float>((size < 0x400 ? subnormal : normal) | uint32_t(bits & 0x8000) << 16);
  }
};

// A piece of a tensor: `length` entries, `step` apart, from `start` past each of `rows` offsets.
// In the tile, entry j of row l is at j * spacing + l.
struct Piece {
  const int64_t* offsets;
  int rows, spacing;
  int64_t start, step;
  int length;
};

template <bool WRITE, class Stored>
INLINE void move(Stored* __restrict tensor, real* __restrict tile) {
  if (WRITE) *tensor = Stored(*tile); else *tile = real(*tensor);
}

template <bool WRITE, int TYPE, class Stored>
INLINE void move_vector(Stored* __restrict tensor, real* __restrict tile) {
  if (!is_loadable(TYPE)) for (int l = 0; l < LANES; l++) move<WRITE>(tensor + l, tile + l);
  else if (WRITE) store((char*)tensor, TYPE, 0, load(tile));
  else store(tile, load((char*)tensor, TYPE, 0));
}

// Rows become columns, by trading ever smaller squares across the diagonal.
template <int DISTANCE = WIDTH / 2>
INLINE void transpose(Register* square) {
  if constexpr (DISTANCE > 0) {
    Bits upper;
    _Pragma("GCC unroll 16") for (int l = 0; l < WIDTH; l++) upper[l] = l & DISTANCE ? -1 : 0;
    _Pragma("GCC unroll 16") for (int l = 0; l < WIDTH; l++) {
      if (l & DISTANCE) continue;
      const Register a = square[l], b = square[l + DISTANCE];
      square[l] = upper ? exchanged<DISTANCE>(b) : a;
      square[l + DISTANCE] = upper ? b : exchanged<DISTANCE>(a);
    }
    transpose<DISTANCE / 2>(square);
  }
}

// WIDTH entries of WIDTH rows.
template <bool WRITE>
INLINE void move_square(real* data, const int64_t* offsets, real* tile) {
  Register square[WIDTH];
  _Pragma("GCC unroll 16") for (int l = 0; l < WIDTH; l++)
    square[l] = *(Unaligned*)(WRITE ? tile + l * LANES : data + offsets[l]);
  transpose(square);
  _Pragma("GCC unroll 16") for (int l = 0; l < WIDTH; l++)
    *(Unaligned*)(WRITE ? data + offsets[l] : tile + l * LANES) = square[l];
}

template <bool WRITE, int TYPE, class Stored>
static void transfer(Stored* __restrict data, Piece piece, real* __restrict tile) {
  const int64_t step = piece.step;
  data += piece.start;
  bool adjacent = piece.rows == LANES;
  for (int l = 1; adjacent && l < LANES; l++) adjacent = piece.offsets[l] == piece.offsets[0] + l;
  if (adjacent) {
    data += piece.offsets[0];
    for (int j = 0; j < piece.length; j++, data += step, tile += LANES) {
      // The next unit's entries follow these, and the processor cannot guess that.
      for (size_t b = 0; b < LANES * sizeof(Stored); b += 64)
        __builtin_prefetch((char*)(data + LANES) + b, WRITE, 2);
      move_vector<WRITE, TYPE>(data, tile);
    }
  } else if (piece.spacing == 1 && step == 1) {
    data += piece.offsets[0];
    int j = 0;
    for (; j + LANES <= piece.length; j += LANES) move_vector<WRITE, TYPE>(data + j, tile + j);
    for (; j < piece.length; j++) move<WRITE>(data + j, tile + j);
  } else if (TYPE == NATIVE && step == 1 && piece.rows == LANES && piece.length >= WIDTH) {
    for (int l = 0; l < LANES; l += WIDTH)
      for (int done = 0; done < piece.length; done += WIDTH) {
        const int j = done + WIDTH <= piece.length ? done : piece.length - WIDTH;
        move_square<WRITE>((real*)data + j, piece.offsets + l, tile + j * LANES + l);
      }
  } else {
    for (int l = 0; l < piece.rows; l++)
      for (int j = 0; j < piece.length; j++)
        move<WRITE>(data + piece.offsets[l] + j * step, tile + j * piece.spacing + l);
  }
}

template <bool WRITE>
static void transfer(void* data, int type, Piece piece, real* tile) {
  if constexpr (!WRITE) {  // labels
    if (type == BYTE) return transfer<false, BYTE>((uint8_t*)data, piece, tile);
    if (type == INT64) return transfer<false, INT64>((int64_t*)data, piece, tile);
  }
  switch (type) {
    case FLOAT16: return transfer<WRITE, FLOAT16>((Float16*)data, piece, tile);
    case BFLOAT16: return transfer<WRITE, BFLOAT16>((BFloat16*)data, piece, tile);
    case FLOAT32: return transfer<WRITE, FLOAT32>((float*)data, piece, tile);
    default: return transfer<WRITE, FLOAT64>((double*)data, piece, tile);
  }
}

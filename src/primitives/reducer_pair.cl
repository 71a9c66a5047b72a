// Makes reduce.cl sum both arrays of its fused input in one pass. It follows reducers.cl, and
// stores the states of the first sum in `states`, and those of the second in `result`.
typedef State SingleState;
typedef struct {
  SingleState first, second;
} StatePair;
typedef struct {
  T first, second;
} ElementPair;

INLINE void consume(StatePair* state, ElementPair x, long k, int variant, int na_rm) {
  if (!(na_rm && is_missing(x.first))) accumulate(&state->first, x.first, k, variant);
  if (!(na_rm && is_missing(x.second))) accumulate(&state->second, x.second, k, variant);
}

INLINE void merge_pair(StatePair* state, StatePair other, int variant) {
  merge(&state->first, other.first, variant);
  merge(&state->second, other.second, variant);
}

#define State StatePair
#define Element ElementPair
#define merge merge_pair
#undef HAS_BATCH
#define COMPUTE_ELEMENT(operands) ((ElementPair){COMPUTE(operands), COMPUTE_1(operands)})
#define STORE_RESULT(state, output)                                               \
  {                                                                               \
    ((__global SingleState*)states)[(output)*state_pitch + split] = state.first;  \
    ((__global SingleState*)result)[(output)*state_pitch + split] = state.second; \
  }

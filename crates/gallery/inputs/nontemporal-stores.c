// Both loops ask not to cache what they write. The Assembly tab shows which one got its way on x86-64.
void stream_counts(long *out, long n) {
#pragma nounroll
  for (long i = 0; i < n; i++)
    __builtin_nontemporal_store(i * i, &out[i]);
}

void stream_levels(float *out, float level, long n) {
#pragma nounroll
  for (long i = 0; i < n; i++)
    __builtin_nontemporal_store(level *= 0.5f, &out[i]);
}

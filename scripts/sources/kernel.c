// The serial statements between the two parallel loops keep this kernel in generic mode.
void centre_and_scale(float *samples, int count, float gain) {
#pragma omp target teams map(tofrom : samples[0 : count])
  {
    float middle = (samples[0] + samples[count - 1]) / 2;
#pragma omp parallel for
    for (int i = 0; i < count; i++)
      samples[i] -= middle;

    samples[0] = 0;
#pragma omp parallel for
    for (int i = 0; i < count; i++)
      samples[i] *= gain;
  }
}

// Three filters that differ only in their state. With -DHAND they share a function that takes its base.
typedef struct { int b0,b1,b2,a1,a2,x1,x2,y1,y2; } Bq;
extern void pwm(int,int); extern int adc(int); Bq f0,f1,f2;
#define BQ(f,x) ({ long long a=(long long)f.b0*x+(long long)f.b1*f.x1+(long long)f.b2*f.x2-(long long)f.a1*f.y1-(long long)f.a2*f.y2; f.x2=f.x1; f.x1=x; f.y2=f.y1; f.y1=a>>30; })
#ifdef HAND
static __attribute__((noinline)) void one(Bq*p,int i,int o){ int x=adc(i); pwm(o,BQ((*p),x)); }
void filt(void){ one(&f0,0,4); one(&f1,1,5); one(&f2,5,7); }
#else
void filt(void){ int x=adc(0); pwm(4,BQ(f0,x)); x=adc(1); pwm(5,BQ(f1,x)); x=adc(5); pwm(7,BQ(f2,x)); }
#endif

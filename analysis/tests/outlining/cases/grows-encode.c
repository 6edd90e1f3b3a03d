// Leaf functions, in which a call costs more than the code that it replaces.
#include <stdint.h>
#include <stddef.h>
typedef struct { uint8_t*p; size_t n,cap; int err; } W;
#define PUT8(w,v) do{ if(w->n>=w->cap){w->err=1;return -1;} w->p[w->n++]=(v);}while(0)
#define PUT16(w,v) do{ if(w->n+2>w->cap){w->err=1;return -1;} w->p[w->n++]=(v)>>8; w->p[w->n++]=(v);}while(0)
#define PUT32(w,v) do{ if(w->n+4>w->cap){w->err=1;return -1;} w->p[w->n++]=(v)>>24; w->p[w->n++]=(v)>>16; w->p[w->n++]=(v)>>8; w->p[w->n++]=(v);}while(0)
typedef struct { uint16_t id,v; uint32_t t,f; } Hb; typedef struct { uint32_t lat,lon,t; uint16_t alt,sp; } Pos; typedef struct { uint16_t a,b,c; uint32_t k; } Cfg;
int enc_hb(W*w,const Hb*m){ PUT8(w,1); PUT16(w,m->id); PUT32(w,m->t); PUT16(w,m->v); PUT32(w,m->f); return 0; }
int enc_pos(W*w,const Pos*m){ PUT8(w,2); PUT32(w,m->lat); PUT32(w,m->lon); PUT16(w,m->alt); PUT16(w,m->sp); PUT32(w,m->t); return 0; }
int enc_cfg(W*w,const Cfg*m){ PUT8(w,3); PUT16(w,m->a); PUT16(w,m->b); PUT16(w,m->c); PUT32(w,m->k); return 0; }

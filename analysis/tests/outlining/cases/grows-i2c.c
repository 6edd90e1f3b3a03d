// Regions that need more arguments than there are registers.
#include <stdint.h>
extern uint32_t ticks(void); extern void logf_(int,const char*,int,const char*,...); extern _Noreturn void fail(const char*,int);
extern void lock(void*),unlock(void*); extern void sem_post(void*); extern int i2c_xfer(int,const uint8_t*,int,uint8_t*,int);
#define LOG(...) do{ if(loglevel>1) logf_(2,__func__,__LINE__,__VA_ARGS__);}while(0)
int loglevel;
typedef struct { int addr; void*mu; int16_t x,y,z; int32_t t,p; int err; } Sens;
#define RD(s,reg,buf,n) do{ uint8_t r_=reg; lock(s->mu); int e=i2c_xfer(s->addr,&r_,1,buf,n); unlock(s->mu); if(e){ s->err++; LOG("i2c %d",e); return e; } }while(0)
#define WR(s,reg,v) do{ uint8_t w_[2]={reg,v}; lock(s->mu); int e=i2c_xfer(s->addr,w_,2,0,0); unlock(s->mu); if(e){ s->err++; LOG("i2c %d",e); return e; } }while(0)
int acc_init(Sens*s){ uint8_t id; RD(s,0x0f,&id,1); if(id!=0x33) return -2; WR(s,0x20,0x57); WR(s,0x23,0x88); WR(s,0x24,0x40); return 0; }
int gyr_init(Sens*s){ uint8_t id; RD(s,0x75,&id,1); if(id!=0x68) return -2; WR(s,0x6b,0); WR(s,0x1b,0x18); return 0; }
int acc_read(Sens*s){ uint8_t b[6]; RD(s,0xa8,b,6); s->x=b[0]|b[1]<<8; s->y=b[2]|b[3]<<8; s->z=b[4]|b[5]<<8; return 0; }
int gyr_read(Sens*s){ uint8_t b[6]; RD(s,0x43,b,6); s->x=b[1]|b[0]<<8; s->y=b[3]|b[2]<<8; s->z=b[5]|b[4]<<8; return 0; }
int bar_read(Sens*s){ uint8_t b[6]; RD(s,0xf7,b,6); s->p=b[0]<<12|b[1]<<4|b[2]>>4; s->t=b[3]<<12|b[4]<<4|b[5]>>4; return 0; }

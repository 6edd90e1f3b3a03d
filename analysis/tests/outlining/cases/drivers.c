// Device drivers, as macros expand them.
#include <stdint.h>
#include <stddef.h>
#include <stdbool.h>
#define R(a) (*(volatile uint32_t*)(a))
typedef struct { volatile uint32_t MODER,OTYPER,OSPEEDR,PUPDR,IDR,ODR,BSRR,LCKR,AFRL,AFRH; } GPIO;
typedef struct { volatile uint32_t SR,DR,BRR,CR1,CR2,CR3; } UART;
typedef struct { volatile uint32_t CR,NDTR,PAR,M0AR,M1AR,FCR; } DMA;
#define GA ((GPIO*)0x40020000)
#define GB ((GPIO*)0x40020400)
#define GC ((GPIO*)0x40020800)
#define U1 ((UART*)0x40011000)
#define U2 ((UART*)0x40004400)
#define U3 ((UART*)0x40004800)
#define U6 ((UART*)0x40011400)
#define D(n) ((DMA*)(0x40026010+24*n))
extern uint32_t ticks(void); extern void logf_(int,const char*,int,const char*,...); extern _Noreturn void fail(const char*,int);
extern void lock(void*),unlock(void*); extern void sem_post(void*); extern int i2c_xfer(int,const uint8_t*,int,uint8_t*,int);
#define ASSERT(x) do{ if(!(x)) fail(__FILE__,__LINE__);}while(0)
#define LOG(...) do{ if(loglevel>1) logf_(2,__func__,__LINE__,__VA_ARGS__);}while(0)
int loglevel; uint32_t sysclk;
#define PIN(g,p,af) do{ g->MODER=(g->MODER&~(3u<<2*p))|(2u<<2*p); g->OSPEEDR|=3u<<2*p; g->PUPDR=(g->PUPDR&~(3u<<2*p))|(1u<<2*p); g->AFRL=(g->AFRL&~(15u<<4*(p&7)))|(af<<4*(p&7)); }while(0)
#define WAIT(c,ms) do{ uint32_t t0=ticks(); while(!(c)) if(ticks()-t0>ms){ LOG("timeout"); return -1; } }while(0)
typedef struct { uint8_t b[64]; volatile uint8_t h,t; uint16_t drop; void*sem; } Ring;
#define UARTDRV(n,U,G,tx,rx,bit) Ring rx##n##_; \
int uart##n##_init(uint32_t baud){ ASSERT(baud); R(0x40023844)|=1u<<bit; PIN(G,tx,7); PIN(G,(tx+1),7); U->BRR=(sysclk+baud/2)/baud; U->CR1=0x202c; WAIT(U->SR&0x40,10); return 0; } \
int uart##n##_write(const uint8_t*p,size_t k){ ASSERT(p); while(k--){ WAIT(U->SR&0x80,5); U->DR=*p++; } return 0; } \
void uart##n##_irq(void){ Ring*r=&rx##n##_; if(U->SR&0x20){ uint8_t c=U->DR, x=(r->h+1)&63; if(x==r->t) r->drop++; else { r->b[r->h]=c; r->h=x; sem_post(r->sem);} } } \
int uart##n##_dma(const void*p,uint32_t k){ D(n)->CR&=~1u; WAIT(!(D(n)->CR&1),2); D(n)->PAR=(uintptr_t)&U->DR; D(n)->M0AR=(uintptr_t)p; D(n)->NDTR=k; D(n)->CR=0x451|(n<<25); U->CR3|=0x80; return 0; }
UARTDRV(1,U1,GA,2,rx,4)
UARTDRV(2,U2,GB,4,rx,17)
UARTDRV(3,U3,GC,0,rx,18)
UARTDRV(6,U6,GC,6,rx,5)
typedef struct { int addr; void*mu; int16_t x,y,z; int32_t t,p; int err; } Sens;
#define RD(s,reg,buf,n) do{ uint8_t r_=reg; lock(s->mu); int e=i2c_xfer(s->addr,&r_,1,buf,n); unlock(s->mu); if(e){ s->err++; LOG("i2c %d",e); return e; } }while(0)
#define WR(s,reg,v) do{ uint8_t w_[2]={reg,v}; lock(s->mu); int e=i2c_xfer(s->addr,w_,2,0,0); unlock(s->mu); if(e){ s->err++; LOG("i2c %d",e); return e; } }while(0)
int acc_init(Sens*s){ uint8_t id; RD(s,0x0f,&id,1); if(id!=0x33) return -2; WR(s,0x20,0x57); WR(s,0x23,0x88); WR(s,0x24,0x40); return 0; }
int gyr_init(Sens*s){ uint8_t id; RD(s,0x75,&id,1); if(id!=0x68) return -2; WR(s,0x6b,0); WR(s,0x1b,0x18); return 0; }
int acc_read(Sens*s){ uint8_t b[6]; RD(s,0xa8,b,6); s->x=b[0]|b[1]<<8; s->y=b[2]|b[3]<<8; s->z=b[4]|b[5]<<8; return 0; }
int gyr_read(Sens*s){ uint8_t b[6]; RD(s,0x43,b,6); s->x=b[1]|b[0]<<8; s->y=b[3]|b[2]<<8; s->z=b[5]|b[4]<<8; return 0; }
int bar_read(Sens*s){ uint8_t b[6]; RD(s,0xf7,b,6); s->p=b[0]<<12|b[1]<<4|b[2]>>4; s->t=b[3]<<12|b[4]<<4|b[5]>>4; return 0; }

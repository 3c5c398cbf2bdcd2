/* Time is kept in microseconds. */
#pragma once

#include <stdint.h>

#define MS_US ((int64_t)1000)
#define SECOND_US ((int64_t)1000000)
#define CLOCK_TEXT_SIZE 32

int64_t clock_now_us(void); /* monotonic */
int64_t clock_unix_us(void);
int64_t clock_thread_cpu_us(void);
void clock_sleep_us(int64_t duration_us);

/* A timeout for poll() that ends no earlier than the monotonic deadline. */
int clock_poll_ms(int64_t deadline_us);

/* Writes "2026-06-25T10:00:00Z". */
const char *clock_format(int64_t unix_us, char text[CLOCK_TEXT_SIZE]);

// Linux's signals, by number, in the words of its shells.
const SIGNALS = [
  'hangup (SIGHUP)', 'interrupt (SIGINT)', 'quit (SIGQUIT)', 'illegal instruction (SIGILL)', 'trap (SIGTRAP)',
  'abort (SIGABRT)', 'bus error (SIGBUS)', 'arithmetic error (SIGFPE)', 'kill (SIGKILL)', 'user signal 1 (SIGUSR1)',
  'segmentation fault (SIGSEGV)', 'user signal 2 (SIGUSR2)', 'broken pipe (SIGPIPE)', 'alarm clock (SIGALRM)',
  'termination (SIGTERM)', 'stack fault (SIGSTKFLT)', 'child exited (SIGCHLD)', 'continue (SIGCONT)',
  'stop (SIGSTOP)', 'terminal stop (SIGTSTP)', 'terminal input (SIGTTIN)', 'terminal output (SIGTTOU)',
  'urgent data (SIGURG)', 'CPU time limit (SIGXCPU)', 'file size limit (SIGXFSZ)', 'virtual timer (SIGVTALRM)',
  'profiling timer (SIGPROF)', 'window change (SIGWINCH)', 'I/O possible (SIGIO)', 'power failure (SIGPWR)',
  'forbidden system call (SIGSYS)',
];

export const signalName = (signal: number): string => SIGNALS[signal - 1] ?? `real-time signal ${signal}`;

/** The API's `exit_code`, which is minus the signal if one ended the program. */
export function exitCode(code: number | null | undefined): string {
  if (code === null || code === undefined) return 'none';
  return code < 0 ? `${code}, ${signalName(-code)}` : String(code);
}

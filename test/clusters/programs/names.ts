// The programs that every kind of cluster runs, relative to the repository's root.
export const TOUR = 'test/clusters/programs/tour.ts';
export const ENDLESS = 'test/clusters/programs/endless.ts';
export const FAIL = 'test/launcher/programs/fail.ts';
export const CHECK_ALL = ['test/comm/programs/check-all.ts', '--effort', '0.3'];

export const PI = /pi = 3\.14159265\d+$/m;
export const PASSED = { status: 0, stdout: /all checks passed\n$/, stderr: /^$/ };

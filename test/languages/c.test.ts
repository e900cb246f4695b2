import assert from 'node:assert/strict';
import { openProver, skipUnlessInstalled } from '../proof/support.ts';

const BUGGY_SOURCE = 'int add(int a, int b) { return a - b; }\n';
const createProgram = (condition) => `int add(int, int);\nint main(void) { return !(${condition}); }\n`;
const FILES = {
  'CMakeLists.txt': `cmake_minimum_required(VERSION 3.0)
project(calc C)
option(CALC_BUILD_TESTS "Build the tests" OFF)
add_library(calc calc.c)
if(CALC_BUILD_TESTS)
  enable_testing()
  file(GLOB sources tests/*.c)
  foreach(source \${sources})
    get_filename_component(name \${source} NAME_WE)
    add_executable(\${name} \${source})
    target_link_libraries(\${name} calc)
    add_test(NAME \${name} COMMAND \${name} "a;b" "")
  endforeach()
endif()
`,
  Makefile: 'test:\n\tfalse\n',
  'calc.c': BUGGY_SOURCE,
  'tests/zero.c': createProgram('add(1, 0) == 1'),
  'tests/broken.c': 'does not compile',
  'tests/tools/summary.py': '',
};

describe('CMake', function () {
  this.timeout(300_000);

  it('proves a fix with a new test program, beside one that never compiles', async function () {
    skipUnlessInstalled(this, 'cmake');
    const session = await openProver(FILES);
    const change = { 'calc.c': BUGGY_SOURCE.replace('-', '+'), 'tests/sum.c': createProgram('add(1, 2) == 3') };
    const { tests, totals } = await session.expectVerdict(change, 'proven');
    assert.deepEqual(
      tests.filter(({ role }) => role === 'proves').map(({ file }) => file),
      ['tests/sum.c'],
    );
    assert.equal(totals.passed, 2);
    // The executables of the previous tree still exist.
    await session.expectVerdict({ ...change, 'calc.c': 'int add(int a, int b) { return a + c; }\n' }, 'failing');
  });
});

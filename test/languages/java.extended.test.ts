import assert from 'node:assert/strict';
import { skipUnlessInstalled, openProver } from '../proof/support.ts';

const applyFix = (code) => code.replace('a - b', 'a + b');

describe('Java', function () {
  this.timeout(900_000);
  const [SOURCE_FILE, TEST_FILE] = ['src/main/java/calc/Calc.java', 'src/test/java/calc/CalcTest.java'];
  const BUGGY_SOURCE = 'package calc;\npublic class Calc {\n  static int add(int a, int b) { return a - b; }\n}\n';
  const createSumTest = (name, a, b) =>
    `  @org.junit.Test\n  public void ${name}() {\n    org.junit.Assert.assertEquals(${a + b}, Calc.add(${a}, ${b}));\n  }\n`;
  const createTestFile = (...tests) => `package calc;\npublic class CalcTest {\n${tests.join('')}}\n`;
  const BASE = { [SOURCE_FILE]: BUGGY_SOURCE, [TEST_FILE]: createTestFile(createSumTest('zero', 1, 0)) };
  const CHANGE = {
    [SOURCE_FILE]: applyFix(BUGGY_SOURCE),
    [TEST_FILE]: createTestFile(createSumTest('zero', 1, 0), createSumTest('adds', 1, 2)),
  };

  it('proves a fix with Maven, after installing its dependencies', async function () {
    skipUnlessInstalled(this, 'mvn');
    const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>calc</artifactId><version>1</version>
      <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies></project>`;
    const { expectVerdict, progress } = await openProver({ '.gitignore': 'target\n', 'pom.xml': pom, ...BASE });
    const { tests } = await expectVerdict(CHANGE, 'proven', ['proves: CalcTest > adds']);
    assert.deepEqual([tests[0].file, tests[0].line], [TEST_FILE, 8]);
    assert.equal(
      progress.filter((text) => text.startsWith('With')).length,
      4,
      'the own tests run three times, and the suite once',
    );
  });

  it('proves a fix with Gradle', async function () {
    skipUnlessInstalled(this, 'gradle');
    const build =
      "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n";
    const { expectVerdict } = await openProver({ '.gitignore': 'build\n.gradle\n', 'build.gradle': build, ...BASE });
    await expectVerdict(CHANGE, 'proven', ['proves: CalcTest > adds']);
  });
});

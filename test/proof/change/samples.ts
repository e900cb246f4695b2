/** Test files in every supported language. Each function wraps the statements of one test named `title`. */
export const TEST_TEMPLATES = {
  'a.test.ts': (body, title = 'sums') => `test('${title}', async () => {\n${body}\n});\n`,
  'test_a.py': (body, title = 'sums') => `def test_${title}():\n${body.replace(/^/gm, '    ')}\n`,
  'a_test.go': (body, title = 'Sums') => `func Test${title}(t *testing.T) {\n${body}\n}\n`,
  'tests/a.rs': (body, title = 'sums') => `#[test]\nfn ${title}() {\n${body}\n}\n`,
  'ATest.java': (body, title = 'sums') => `class A {\n@Test\nvoid ${title}() {\n${body}\n}\n}\n`,
  'ATest.kt': (body, title = 'sums') => `class A {\n@Test\nfun ${title}() {\n${body}\n}\n}\n`,
  'ATest.cs': (body, title = 'Sums') => `class A {\n[Fact]\npublic void ${title}() {\n${body}\n}\n}\n`,
  'a_test.cc': (body, title = 'Sums') => `TEST(A, ${title}) {\n${body}\n}\n`,
  'a_spec.rb': (body, title = 'sums') => `it '${title}' do\n${body}\nend\n`,
  'ATest.php': (body, title = 'Sums') => `<?php\nclass A {\npublic function test${title}() {\n${body}\n}\n}\n`,
};

/** Product files in every supported language. Each function wraps the statements of one function `f(n)`. */
export const CODE_TEMPLATES = {
  'a.ts': (body) => `function f(n) {\n${body}\n}\n`,
  'a.py': (body) => `def f(n):\n${body.replace(/^/gm, '    ')}\n`,
  'a.go': (body) => `package a\n\nfunc f(n int) int {\n${body}\n}\n`,
  'a.rs': (body) => `fn f(n: u8) -> u8 {\n${body}\n}\n`,
  'A.java': (body) => `class A {\nint f(int n) {\n${body}\n}\n}\n`,
  'A.kt': (body) => `class A {\nfun f(n: Int): Int {\n${body}\n}\n}\n`,
  'A.cs': (body) => `class A {\nint f(int n) {\n${body}\n}\n}\n`,
  'a.cc': (body) => `int f(int n) {\n${body}\n}\n`,
  'a.rb': (body) => `def f(n)\n${body}\nend\n`,
  'a.php': (body) => `<?php\nfunction f($n) {\n${body}\n}\n`,
};

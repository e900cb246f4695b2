import assert from 'node:assert/strict';
import { ImportGraph } from '../../../src/proof/selection/import-graph.ts';
import { orderTestFiles } from '../../../src/proof/selection/test-order.ts';

/** In each, the first file is changed, `unrelated` files do not depend on it, and every other file does. */
const PROJECTS = {
  'JavaScript with relative paths, an alias and a workspace package': {
    'packages/core/src/math.ts': '',
    'packages/core/src/index.ts': "export * from './math.js';",
    'packages/core/package.json': '{"name": "@acme/kernel", "main": "dist/index.js"}',
    'packages/core/test/a.test.js': "const core = require('..');",
    'app/src/lib/cart.ts': "import { add } from '@acme/kernel';",
    'app/test/cart.test.ts': "const cart = await import('@/lib/cart');",
    'app/test/unrelated.test.ts': "import './math';",
  },
  Python: {
    'src/shop/json.py': '',
    'src/shop/__init__.py': 'from .json import dump',
    'src/shop/api/views.py': 'from .. import (\n    json,\n)',
    'tests/conftest.py': 'import os, shop.api.views as views',
    'tests/unit/test_a.py': '',
    'tools/unrelated.py': 'import json',
  },
  Go: {
    'internal/math/add.go': 'package math',
    'internal/math/add_test.go': 'package math',
    'root.go': 'import (\n\tm "example.com/app/internal/math"\n)',
    'go.mod': 'module example.com/app\n',
    'cmd/main_test.go': 'import "example.com/app"',
    'other/unrelated_test.go': 'import "math"',
  },
  Rust: {
    'crates/a-b/src/walk.rs': '',
    'crates/a-b/src/lib.rs': 'mod walk;',
    'crates/a-b/Cargo.toml': 'name = "a-b"',
    'tests/cli.rs': 'use a_b::Walker;',
    'crates/c/src/unrelated.rs': 'use std::io;',
  },
  Java: {
    'main/Cart.java': '',
    'main/Shop.java': 'Cart cart;',
    'test/ShopTest.kt': 'Shop()',
    'test/unrelated.java': 'Carton c;',
  },
  Ruby: {
    'lib/url_map.rb': '',
    'lib/app.rb': 'UrlMap.new',
    'test/a.rb': "require_relative '../lib/app'",
    'test/unrelated.rb': '',
  },
  C: { 'src/list.c': '', 'tests/a.c': '#include "../src/list.h"', 'tests/unrelated.c': '#include <stdio.h>' },
  'a template': {
    'views/page.html': '',
    'app.py': 'render("page.html")',
    'test_a.py': 'import app',
    'unrelated.py': '',
  },
};

describe('ImportGraph.measureDistances', () => {
  for (const [name, files] of Object.entries(PROJECTS)) {
    it(`finds the dependents in ${name}`, () => {
      const paths = Object.keys(files);
      const distances = new ImportGraph(new Map(Object.entries(files)), new Set(paths)).measureDistances([paths[0]]);
      assert.deepEqual([...distances.keys()].sort(), paths.filter((file) => !file.includes('unrelated')).sort());
    });
  }
});

describe('orderTestFiles', () => {
  it('orders by import distance, then by the names that the change touches', () => {
    const createTest = (module, body = 'pass') => `import ${module}\ndef test_a():\n    ${body}\n`;
    const files = {
      'core.py': 'def round_price(amount):\n    return 1\n',
      'api.py': 'import core',
      'tests/helpers.py': 'import core',
      'tests/test_a.py': createTest('os'),
      'tests/test_b.py': createTest('api'),
      'tests/test_c.py': createTest('core'),
      'tests/test_d.py': createTest('core', 'core.round_price(1)'),
    };
    const change: any = {
      path: 'core.py',
      hunks: [{ newStart: 2, removed: ['    return 0'], added: ['    return 1'] }],
    };
    const order = orderTestFiles(new Map(Object.entries(files)), new Set(Object.keys(files)), [change]);
    assert.deepEqual(order.files, ['tests/test_d.py', 'tests/test_c.py', 'tests/test_b.py', 'tests/test_a.py']);
    assert.deepEqual(order.directTests.get('core.py'), ['tests/test_c.py', 'tests/test_d.py']);
    assert.equal(order.distances.has('tests/test_a.py'), false);
  });
});

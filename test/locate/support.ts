import { EMPTY_POLICY } from '../../src/locate/secret-aliases.ts';
import { buildTicketContext } from '../../src/locate/ticket-context.ts';
import { locateFiles } from '../../src/locate/locate.ts';

const parseTicket = (text) => ({ title: text.split('\n')[0], body: text.split('\n').slice(1).join('\n') });

export const locateTicket = (root, text, { commit = 'HEAD', ...options }: any = {}) =>
  locateFiles(root, commit, parseTicket(text), { top: 10, ...options });

export const locatePaths = async (root, text, options?) =>
  (await locateTicket(root, text, options)).map(({ path }) => path);

export const getTicketContext = (root, text, policy = EMPTY_POLICY, choices?) =>
  buildTicketContext(root, 'HEAD', parseTicket(text), { policy, choices });

export const SHOP_FILES = {
  'src/cart.js': 'export function addItem(cart, item) {\n  cart.items.push(item);\n}\n',
  'src/price.js': 'export function applyDiscount(price, rate) {\n  return price - price * rate;\n}\n',
  'src/checkout.js':
    "import { applyDiscount } from './price.js';\nexport const pay = (cart) => applyDiscount(cart.sum, 0);\n",
  'src/mail.js': "export function send(to) {\n  throw new Error('the recipient has no address on record');\n}\n",
  'test/price.test.js':
    "import { applyDiscount } from '../src/price.js';\nit('applies a discount', () => {\n  applyDiscount(1, 0);\n});\n",
  'README.md': '# Shop\n\nA cart, a discount and a checkout. Instalation takes a minute or two on most machines.\n',
};

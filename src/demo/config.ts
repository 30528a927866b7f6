/** The config of the demo's repository: an imaginary shop, whose services are those of `services.ts`. */
import { rfc3339 } from '../time/clock.ts';
import { DAY } from '../time/duration.ts';
import type { Addresses } from './services.ts';

export const SHOP_FILE = 'tasks/shop.yaml';
export const CHECKOUT_TASK = 'checkout-api';
export const JOB_TASK = 'order-export';

export function demoFiles(addresses: Addresses, now: number): Record<string, string> {
  return {
    'watchbill.yaml': settings(addresses),
    [SHOP_FILE]: SHOP,
    'tasks/platform.yaml': platform(rfc3339(now + 3 * DAY).slice(0, 10)),
  };
}

const settings = ({
  web,
  cachePort,
  mailPort,
}: Addresses): string => `# The shop and its teams are made up. Its services run inside "watchbill demo".
version: 1

vars:
  shop: ${web}
  cachePort: ${cachePort}
  mailPort: ${mailPort}

# Far quicker than a real shop needs, so that there is something to see.
defaults:
  every: 5s
  timeout: 1s
  retry: { times: 1, backoff: 200ms }
  concurrency: skip
  retention: 365d
  alert: { interval: 10s }
  tags: { env: demo, priority: P2 }

people:
  shop-team: { notify: [terminal] }
  payments-team: { notify: [terminal] }
  platform-team: { notify: [terminal] }

channels:
  terminal: { webhook: { url: '\${{ vars.shop }}/pager' } }

alerts:
  groupWait: 500ms

statusPage:
  title: Demo shop status
  description: The public page shows only the tasks chosen for it.
  groups:
    - title: Shop
      tasks: [storefront, search, checkout-api]
    - title: Delivery network
      tags: { tier: edge }
  labels: { checkout-api: Checkout }
`;

const SHOP = `- id: storefront
  name: Storefront
  description: The home page loads, with something to buy on it
  runbook: \${{ vars.shop }}/runbooks/storefront
  owner: { primary: shop-team, backup: platform-team }
  tags: { business: shop, priority: P1 }
  dependsOn: [session-cache]
  http:
    url: \${{ vars.shop }}/
  expect:
    - body.contains("Add to cart")
  warnIf:
    - ms > 800

- id: search
  name: Search
  description: A common search finds products, in an index that is fresh
  docs:
    source: The search API, as the storefront calls it
    logic: Down with no hits. The index is rebuilt each minute, so 300 seconds means that rebuilds are failing.
  owner: { primary: shop-team, backup: platform-team }
  tags: { business: shop }
  http:
    url: \${{ vars.shop }}/search?q=kettle
  record: { hits: json.hits, indexAge: json.indexAgeSeconds }
  expect:
    - json.hits > 0
  warnIf:
    - numbers.indexAge > 300

- id: checkout-api
  name: Checkout API
  description: Customers can reach checkout, and it can reach its database
  runbook: \${{ vars.shop }}/runbooks/checkout-api
  docs:
    source: Checkout's own health page
    logic: Down when the page is, or when it says that its database is.
  owner: { primary: payments-team, backup: shop-team }
  tags: { business: payment, priority: P1 }
  dependsOn: [orders-db]
  http:
    url: \${{ vars.shop }}/checkout/health
  record: { openCarts: json.openCarts }
  expect:
    - status == 200
    - json.db == "up"

# It is P1 and has no runbook, which lint warns of.
- id: payment-gateway
  name: Payment gateway
  description: The card processor takes payments
  owner: { primary: payments-team, backup: shop-team }
  tags: { business: payment, priority: P1 }
  http:
    url: \${{ vars.shop }}/payments/status
  record: { approvedPercent: json.approvedPercent }
  expect:
    - json.accepting
  warnIf:
    - numbers.approvedPercent < 85 # about 95 in 100 cards are approved on a usual day

- id: order-flow
  name: Place an order
  description: A customer can open a cart, order what is in it and see the order
  owner: { primary: shop-team, backup: payments-team }
  tags: { business: shop }
  dependsOn: [checkout-api]
  every: 10s
  timeout: 2s
  steps:
    - name: cart
      method: POST
      url: \${{ vars.shop }}/carts
      capture: { cart: json.id }
    - name: order
      url: \${{ vars.shop }}/orders?cart=\${{ steps.cart }}
      expect:
        - json.cart == steps.cart
        - json.state == "confirmed"

- id: cdn-\${{ matrix.region }}
  name: Images (\${{ matrix.region }})
  description: Product images are served from the edge
  matrix: { region: [europe, america] }
  owner: { primary: platform-team, backup: shop-team }
  tags: { business: shop, tier: edge, region: '\${{ matrix.region }}' }
  http:
    url: \${{ vars.shop }}/cdn/\${{ matrix.region }}
  expect:
    - json.cache == "hit"
`;

const platform = (soon: string): string => `- id: orders-db
  name: Orders database
  description: The database takes writes, and its replica keeps up
  runbook: \${{ vars.shop }}/runbooks/orders-db
  owner: { primary: platform-team, backup: payments-team }
  tags: { business: platform, priority: P1 }
  http:
    url: \${{ vars.shop }}/db/health
  record: { connections: json.connections, replicaLagMs: json.replicaLagMs }
  expect:
    - json.writable
  warnIf:
    - numbers.replicaLagMs > 2000 # beyond this, customers miss their own new orders

- id: session-cache
  name: Session cache
  description: The cache that holds sessions answers a ping
  owner: { primary: platform-team, backup: shop-team }
  tags: { business: platform }
  tcp:
    host: 127.0.0.1
    port: \${{ vars.cachePort }}
    dialogue:
      - send: "PING\\r\\n"
      - expect: +PONG

- id: mail-relay
  name: Mail relay
  description: The relay that sends receipts greets a client
  owner: { primary: platform-team }
  tags: { business: platform, priority: P3 }
  waivers:
    - rule: required/owner
      reason: The relay is being replaced, and nobody else knows the old one
      expires: ${soon}
  tcp:
    host: 127.0.0.1
    port: \${{ vars.mailPort }}
    dialogue:
      - expect: '220 '

- id: order-export
  name: Order export
  description: The job that copies orders to the warehouse reports in
  docs:
    source: The job pings its URL with what it did
    logic: Down when a ping is missing, or reports an exception.
  owner: { primary: platform-team, backup: shop-team }
  tags: { business: platform }
  every: 10s
  heartbeat: { grace: 10s }

- id: this-machine
  name: This machine
  description: The root disk has space left. Load, CPU and memory are stored with each run
  owner: { primary: platform-team, backup: shop-team }
  tags: { business: platform, priority: P3 }
  every: 10s
  timeout: 2s
  host: { disks: [/] }
  expect:
    - disk.percent <= 100 # in place of the probe's own limit of 99, which a laptop may be over
`;

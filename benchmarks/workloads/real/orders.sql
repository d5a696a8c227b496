CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, region TEXT);
CREATE TABLE purchase (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, day TEXT, amount REAL);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO customer SELECT i, printf('customer %05d', i * 7919 % 100003), char(65 + i % 7) FROM n;

WITH RECURSIVE n(i, x) AS (SELECT 1, 42 UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM n WHERE i < 200000)
INSERT INTO purchase SELECT i, 1 + x % 5000, date('2020-01-01', '+' || (x % 1461) || ' days'), x % 9973 / 4.0 FROM n;

CREATE INDEX by_customer ON purchase (customer, day);

SELECT region, count(*), sum(amount), max(day)
FROM purchase JOIN customer ON customer.id = purchase.customer GROUP BY region ORDER BY region;

SELECT name, total, rank() OVER (ORDER BY total DESC)
FROM (SELECT customer, sum(amount) AS total FROM purchase GROUP BY customer) JOIN customer ON id = customer
ORDER BY total DESC, name LIMIT 5;

UPDATE purchase SET amount = amount * 2 WHERE day LIKE '2021-__-13';
DELETE FROM purchase WHERE customer IN (SELECT id FROM customer WHERE region = 'C');
SELECT substr(day, 1, 4) AS year, count(DISTINCT customer), round(avg(amount), 3) FROM purchase GROUP BY year;
PRAGMA integrity_check;

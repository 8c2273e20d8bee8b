SELECT sum(CASE WHEN mode LIKE 'AIR%' THEN price * (1 - discount) ELSE 0 END), sum(price * (1 - discount)) FROM t
WHERE day >= DATE '1995-09-01' AND day < DATE '1996-09-01';

SELECT date_part('year', day) AS year, sum(price * (1 + tax)), count(*) FROM t WHERE a > 0 GROUP BY year ORDER BY year;

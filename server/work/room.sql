-- name: database
SELECT page_count * page_size, freelist_count * page_size, (SELECT sum(length(bytes)) FROM specimen)
FROM pragma_page_count, pragma_page_size, pragma_freelist_count

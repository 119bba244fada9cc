SELECT host, strftime('%s', json_extract(body, '$.from')), verdict FROM snapshot_host WHERE verdict != 'ok'

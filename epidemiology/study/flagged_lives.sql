SELECT host, strftime('%s', json_extract(body, '$.from')), verdict = 'suspect' FROM snapshot_host WHERE verdict != 'ok'
